// Making errors.
#pragma once

#include <exception>
#include <new>
#include <string_view>
#include <utility>

#include <fmt/core.h>
#include <kj/exception.h>

#include "epochal/error.h"

// The same as in journal/status_macros.h, since neither folder may include the other.
#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status failure = (expression); !failure.ok()) return failure; \
  } while (false)

// ASSIGN_OR_RETURN(const uint64_t size, file.Size());
#define ASSIGN_OR_RETURN(target, expression) \
  EPOCHAL_ASSIGN_VIA(EPOCHAL_JOIN(result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define EPOCHAL_ASSIGN_VIA(result, target, expression) \
  auto result = (expression);                          \
  if (!result.ok()) return result.status();            \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define EPOCHAL_JOIN(a, b) EPOCHAL_JOIN_EXPANDED(a, b)
#define EPOCHAL_JOIN_EXPANDED(a, b) a##b

namespace epochal {

template <typename... Args>
absl::Status Fail(Error error, fmt::format_string<Args...> format, Args&&... args) {
  return MakeError(error, fmt::vformat(format, fmt::make_format_args(args...)));
}

inline std::string_view MessageOf(const absl::Status& status) {
  return {status.message().data(), status.message().size()};
}

// The same error, with the place where it arose in front of its message.
inline absl::Status At(std::string_view place, const absl::Status& status) {
  return Fail(ErrorOf(status), "{}: {}", place, MessageOf(status));
}

// Runs `work` and returns its status. What it throws (Cap'n Proto and mapped pages do, on bytes
// that make no sense) comes back as `error`, and a failed allocation as Error::kIo.
template <typename Work>
auto Catching(Error error, Work&& work) -> decltype(work()) {
  try {
    return work();
  } catch (const kj::Exception& exception) {
    return MakeError(error, exception.getDescription().cStr());
  } catch (const std::bad_alloc&) {
    return MakeError(Error::kIo, "out of memory");
  } catch (const std::exception& exception) {
    return MakeError(error, exception.what());
  }
}

}  // namespace epochal
