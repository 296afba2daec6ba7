#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "state/cow/cow.h"

namespace epochal::state {

// A growing array that is copied in O(1). It is a tree, so a change to a copy copies only the few
// nodes above that element.
template <typename T>
class CowVector {
 public:
  uint32_t size() const { return size_; }

  const T& operator[](uint32_t at) const {
    const Node* node = &*root_;
    for (int shift = shift_; shift > 0; shift -= kBits) node = &*node->children[Digit(at, shift)];
    return node->values[Digit(at, 0)];
  }

  T& Mutable(uint32_t at) {
    Node* node = &root_.Mutable();
    for (int shift = shift_; shift > 0; shift -= kBits) {
      node = &node->children[Digit(at, shift)].Mutable();
    }
    return node->values[Digit(at, 0)];
  }

  // Appends a default T.
  void Grow() {
    if (size_ >> shift_ == kWidth) {
      Cow<Node> above;
      above.Mutable().children.push_back(root_);
      root_ = std::move(above);
      shift_ += kBits;
    }
    Node* node = &root_.Mutable();
    for (int shift = shift_; shift > 0; shift -= kBits) {
      node->children.resize(Digit(size_, shift) + 1);
      node = &node->children.back().Mutable();
    }
    node->values.emplace_back();
    ++size_;
  }

 private:
  static constexpr int kBits = 5;
  static constexpr uint32_t kWidth = 1 << kBits;

  struct Node {
    std::vector<T> values;  // In a leaf.
    std::vector<Cow<Node>> children;
  };

  static uint32_t Digit(uint32_t at, int shift) { return (at >> shift) % kWidth; }

  Cow<Node> root_;
  uint32_t size_ = 0;
  int shift_ = 0;  // Of the digit that chooses among the root's children. 0 if the root is a leaf.
};

}  // namespace epochal::state
