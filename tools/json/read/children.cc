#include "tools/json/read/children.h"

#include <algorithm>
#include <utility>

#include "tools/input/json_scanner.h"

namespace epochal::json {

std::optional<std::string_view> Children::Next() {
  constexpr std::string_view kSpaces = " \t\r\n";
  constexpr ptrdiff_t kStrideBytes = 1 << 20;
  rest_.remove_prefix(std::min(rest_.find_first_not_of(kSpaces), rest_.size()));
  if (rest_.empty()) return std::nullopt;
  input::JsonScanner scanner;
  size_t size = 0;
  for (; size < rest_.size(); ++size) {
    const char* at = &rest_[size];
    if (at - told_ >= kStrideBytes && passed_) passed_({std::exchange(told_, at), at});
    if (scanner.Take(*at) && scanner.depth() == 0 && (*at == ',' || *at == ':')) break;
  }
  const std::string_view child = rest_.substr(0, size);
  rest_.remove_prefix(std::min(size + 1, rest_.size()));
  return child.substr(0, child.find_last_not_of(kSpaces) + 1);
}

}  // namespace epochal::json
