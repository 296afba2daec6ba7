#pragma once

#include <atomic>
#include <compare>
#include <cstdint>
#include <string_view>
#include <utility>

namespace epochal::state {

// An immutable text behind one pointer, which its copies share. A partition's name stands in its
// view, in the index of sources and in a refresh; as strings they would double a view's memory.
class Name {
 public:
  Name() = default;
  explicit Name(std::string_view text);
  Name(const Name& other) : head_(other.head_) {
    if (head_ != nullptr) head_->owners.fetch_add(1, std::memory_order_relaxed);
  }
  Name(Name&& other) noexcept : head_(std::exchange(other.head_, nullptr)) {}
  // Not by value, for the reason that Cow gives.
  Name& operator=(const Name& other) {
    if (this != &other) *this = Name(other);
    return *this;
  }
  Name& operator=(Name&& other) noexcept {
    Name taken(std::move(other));
    std::swap(head_, taken.head_);
    return *this;
  }
  ~Name() {
    if (head_ != nullptr) Release(head_);
  }

  bool empty() const { return head_ == nullptr; }
  std::string_view text() const {
    if (empty()) return {};
    return {reinterpret_cast<const char*>(head_ + 1), head_->size};
  }
  // NOLINTNEXTLINE(google-explicit-constructor): as std::string has it.
  operator std::string_view() const { return text(); }

  bool operator==(std::string_view other) const { return text() == other; }
  bool operator==(const Name& other) const {
    return head_ == other.head_ || text() == other.text();
  }
  std::strong_ordering operator<=>(std::string_view other) const { return text() <=> other; }
  std::strong_ordering operator<=>(const Name& other) const {
    return head_ == other.head_ ? std::strong_ordering::equal : text() <=> other.text();
  }

 private:
  struct Head {  // The text follows it.
    uint32_t size;
    std::atomic<uint32_t> owners = 1;
  };

  static void Release(Head* head);

  Head* head_ = nullptr;
};

}  // namespace epochal::state
