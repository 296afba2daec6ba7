#include "base/invariant.h"

#include <string_view>

#include <fmt/core.h>

namespace epochal {

void FailCheck(const char* condition, const char* file, int line) {
  const std::string_view path = file;
  throw BrokenInvariant(fmt::format("a bug in Epochal: `{}` does not hold at {}:{}", condition,
                                    path.substr(path.rfind('/') + 1), line));
}

}  // namespace epochal
