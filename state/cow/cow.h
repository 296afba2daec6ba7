#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace epochal::state {

// A value that is copied on write. Copying a Cow is O(1), and the copies may then be used by
// different threads. An empty Cow reads as a default T and takes no memory.
template <typename T>
class Cow {
 public:
  Cow() = default;
  Cow(const Cow& other) : node_(other.node_) {
    if (node_ != nullptr) node_->owners.fetch_add(1, std::memory_order_relaxed);
  }
  Cow(Cow&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
  // Not by value: Clang 14 never destroys the argument of `cow = {}`.
  Cow& operator=(const Cow& other) {
    if (this != &other) *this = Cow(other);
    return *this;
  }
  Cow& operator=(Cow&& other) noexcept {
    Cow taken(std::move(other));
    std::swap(node_, taken.node_);
    return *this;
  }
  ~Cow() {
    if (node_ != nullptr && node_->owners.fetch_sub(1, std::memory_order_acq_rel) == 1)
      delete node_;
  }

  template <typename... Args>
  static Cow Make(Args&&... args) {
    Cow cow;
    cow.node_ = new Node{T(std::forward<Args>(args)...)};
    return cow;
  }

  bool empty() const { return node_ == nullptr; }
  // Of one that is not empty. Acquire: another thread's last read must precede the first write
  // here.
  bool shared() const { return node_->owners.load(std::memory_order_acquire) != 1; }
  const T& operator*() const { return node_ != nullptr ? node_->value : Default(); }
  const T* operator->() const { return &**this; }

  // The value, which no other Cow shares from now until this one is copied.
  T& Mutable() {
    if (empty() || shared()) [[unlikely]] {
      Unshare();
    }
    return node_->value;
  }

 private:
  struct Node {
    T value;
    std::atomic<uint32_t> owners = 1;
  };

  [[gnu::noinline]] void Unshare() { *this = Make(**this); }

  [[gnu::noinline]] static const T& Default() {
    static const T* const value = new T();
    return *value;
  }

  Node* node_ = nullptr;
};

}  // namespace epochal::state
