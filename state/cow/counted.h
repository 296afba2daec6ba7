#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace epochal::state {

// One pointer to a node that its copies share, and that the last of them deletes. `Node` has a
// member `std::atomic<uint32_t> owners`, which starts at 1. std::shared_ptr would take two pointers
// in every entry of the state, and cannot tell reliably whether it is the only owner.
template <typename Node>
class Counted {
 public:
  Counted() = default;
  explicit Counted(Node* fresh) : node_(fresh) {}
  Counted(const Counted& other) : node_(other.node_) {
    if (node_ != nullptr) node_->owners.fetch_add(1, std::memory_order_relaxed);
  }
  Counted(Counted&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
  // Not by value: Clang 14 never destroys the argument of `counted = {}`.
  Counted& operator=(const Counted& other) {
    if (this != &other) *this = Counted(other);
    return *this;
  }
  Counted& operator=(Counted&& other) noexcept {
    Counted taken(std::move(other));
    std::swap(node_, taken.node_);
    return *this;
  }
  ~Counted() {
    if (node_ != nullptr && node_->owners.fetch_sub(1, std::memory_order_acq_rel) == 1)
      delete node_;
  }

  Node* get() const { return node_; }
  Node* operator->() const { return node_; }

  // Must not be null. The load acquires, so that another owner's last read precedes a write here.
  bool shared() const { return node_->owners.load(std::memory_order_acquire) != 1; }

 private:
  Node* node_ = nullptr;
};

}  // namespace epochal::state
