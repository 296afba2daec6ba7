#pragma once

#include <functional>
#include <optional>
#include <string_view>

namespace epochal::json {

using TextPassed = std::function<void(std::string_view text)>;

// Goes through the text of an object or a list that is too large to parse whole. It finds only
// where the children end, and leaves it to the parser to say whether they are well formed.
class Children {
 public:
  // `text` begins and ends with its brackets. `passed`, if set, is told of each megabyte or so.
  Children(std::string_view text, const TextPassed& passed)
      : rest_(text.substr(1, text.size() - 2)), told_(text.data()), passed_(passed) {}

  // The next element, name or value, without the spaces round it.
  std::optional<std::string_view> Next();

 private:
  std::string_view rest_;
  const char* told_;
  const TextPassed& passed_;
};

}  // namespace epochal::json
