#include "base/boundaries.h"

#include <exception>
#include <new>
#include <system_error>

#include <kj/exception.h>

namespace epochal {
namespace {

absl::Status Describe(Error error) {
  try {
    throw;
  } catch (const kj::Exception& exception) {
    // Cap'n Proto calls a failed calloc "overloaded".
    if (exception.getType() == kj::Exception::Type::OVERLOADED) return OutOfMemory();
    return MakeError(error, exception.getDescription().cStr());
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  } catch (const std::system_error& exception) {
    if (exception.code() == std::errc::resource_unavailable_try_again) {
      return MakeError(Reason::kOutOfResources,
                       "cannot start a thread; raise the limit on processes or on memory");
    }
    return MakeError(ReasonForErrno(exception.code().value()), exception.what());
  } catch (const std::exception& exception) {
    return MakeError(error, exception.what());
  }
}

}  // namespace

absl::Status StatusOfException(Error error) {
  try {
    return Describe(error);
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  }
}

}  // namespace epochal
