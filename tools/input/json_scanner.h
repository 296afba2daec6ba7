#pragma once

#include <cstdint>
#include <utility>

namespace epochal::input {

// Follows the strings and brackets of JSON, a byte at a time. It is for text that the parser cannot
// take: an object that has not all arrived, or one that is malformed.
class JsonScanner {
 public:
  // Returns false for a byte of a string, other than its opening quote.
  bool Take(char c) {
    const bool escaped = std::exchange(escaped_, false);
    if (c == '\n') in_string_ = false;  // A lost quote spoils one line and no more.
    if (in_string_) {
      escaped_ = c == '\\' && !escaped;
      in_string_ = c != '"' || escaped;
      return false;
    }
    in_string_ = c == '"';
    closed_ = (c == '}' || c == ']') && depth_ > 0 && --depth_ == 0;
    if (c == '{' || c == '[') ++depth_;
    return true;
  }

  uint64_t depth() const { return depth_; }

  // Whether the last byte outside a string closed the outermost bracket.
  bool closed() const { return closed_; }

 private:
  bool in_string_ = false;
  bool escaped_ = false;
  bool closed_ = false;
  uint64_t depth_ = 0;
};

}  // namespace epochal::input
