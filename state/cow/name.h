#pragma once

#include <atomic>
#include <compare>
#include <cstdint>
#include <string_view>

#include "state/cow/counted.h"

namespace epochal::state {

// An immutable text behind one pointer, which its copies share. A partition's name appears in its
// view, in the index of sources and in a refresh; as strings they would double a view's memory.
class Name {
 public:
  Name() = default;
  explicit Name(std::string_view text);

  bool empty() const { return head_.get() == nullptr; }
  std::string_view text() const {
    if (empty()) return {};
    return {reinterpret_cast<const char*>(head_.get() + 1), head_->size};
  }
  // NOLINTNEXTLINE(google-explicit-constructor): implicit, as std::string's conversion is.
  operator std::string_view() const { return text(); }

  bool operator==(std::string_view other) const { return text() == other; }
  bool operator==(const Name& other) const {
    return head_.get() == other.head_.get() || text() == other.text();
  }
  std::strong_ordering operator<=>(std::string_view other) const { return text() <=> other; }
  std::strong_ordering operator<=>(const Name& other) const {
    return head_.get() == other.head_.get() ? std::strong_ordering::equal : text() <=> other.text();
  }

 private:
  struct Head {  // The text follows the Head in the same allocation.
    static void* operator new(size_t head_bytes, std::string_view text) {
      return ::operator new(head_bytes + text.size());
    }
    static void operator delete(void* head) { ::operator delete(head); }

    uint32_t size;
    std::atomic<uint32_t> owners = 1;
  };

  Counted<Head> head_;
};

}  // namespace epochal::state
