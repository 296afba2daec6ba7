#include "base/boundaries.h"

#include <new>
#include <system_error>

#include <kj/exception.h>

#include "base/invariant.h"

namespace epochal {
namespace {

absl::Status Describe(std::optional<Error> instead) {
  try {
    throw;
  } catch (const kj::Exception& exception) {
    // Cap'n Proto calls a failed calloc "overloaded".
    if (exception.getType() == kj::Exception::Type::OVERLOADED) return OutOfMemory();
    return MakeError(instead.value_or(Error::kDamaged), exception.getDescription().cStr());
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  } catch (const std::system_error& exception) {
    if (exception.code() == std::errc::resource_unavailable_try_again) {
      return MakeError(Reason::kOutOfResources,
                       "cannot start a thread; raise the limit on processes or on memory");
    }
    return MakeError(ReasonForErrno(exception.code().value()), exception.what());
  } catch (const BrokenInvariant& exception) {
    return MakeError(Reason::kInternal, exception.what());
  } catch (const ReadFailure& failure) {
    return failure.status();
  } catch (const Damage& exception) {
    return MakeError(instead.value_or(Error::kDamaged), exception.what());
  } catch (const std::exception& exception) {
    return MakeError(instead.value_or(Error::kIo), exception.what());
  }
}

}  // namespace

absl::Status StatusOfException(std::optional<Error> instead) {
  try {
    return Describe(instead);
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  }
}

}  // namespace epochal
