#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "base/prefetch.h"
#include "state/cow/counted.h"

namespace epochal::state {

// A value that is copied on write. Copying a Cow is O(1), and the copies may then be used by
// different threads. An empty Cow reads as a default T and takes no memory.
template <typename T>
class Cow {
 public:
  template <typename... Args>
  static Cow Make(Args&&... args) {
    Cow cow;
    cow.node_ = Counted(new Node{T(std::forward<Args>(args)...)});
    return cow;
  }

  bool empty() const { return node_.get() == nullptr; }
  bool shared() const { return node_.shared(); }  // Must not be empty.
  const T& operator*() const { return empty() ? Default() : node_->value; }
  const T* operator->() const { return &**this; }

  // Starts to fetch what Mutable will ask. Must not be empty.
  void PrefetchForChange() const { PrefetchLine(&node_->owners); }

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

  Counted<Node> node_;
};

}  // namespace epochal::state
