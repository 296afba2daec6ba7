// Passing a failed status up to the caller.
#pragma once

#include <utility>

#include <absl/status/status.h>
#include <absl/status/statusor.h>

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
