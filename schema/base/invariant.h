// Assertions that stay on in release builds.
#pragma once

#include <stdexcept>

// For what only a bug in Epochal can make false, never for input or for a file's content. A failure
// throws BrokenInvariant. The host is not aborted: a store stops and writes nothing more (see
// journal::StopSignal), and any other call fails with Reason::kInternal.
#define EPOCHAL_CHECK(condition) \
  ((condition) ? void() : ::epochal::FailCheck(#condition, __FILE__, __LINE__))

namespace epochal {

class BrokenInvariant : public std::logic_error {
  using std::logic_error::logic_error;
};

[[noreturn, gnu::cold]] void FailCheck(const char* condition, const char* file, int line);

}  // namespace epochal
