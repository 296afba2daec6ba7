#pragma once

#include <compare>
#include <cstdint>
#include <string_view>
#include <vector>

#include "schema/check.h"

namespace epochal::replay {

// Names a part of a store that has a lock of its own. The parts form a tree:
//
//   the store     its level
//     the views   all of them
//     a table     whether it exists, its config and its health
//       its attributes
//       each partition
//
// A parent sorts before its children.
struct PartName {
  // For `number`, besides those of partitions. The first two go with no table.
  static constexpr int64_t kStore = -4;
  static constexpr int64_t kViews = -3;
  static constexpr int64_t kTable = -2;
  static constexpr int64_t kAttributes = -1;

  std::string_view table;
  int64_t number = kStore;

  bool is_partition() const { return number >= 0; }
  bool has_children() const { return number == kStore || number == kTable; }
  PartName parent() const { return number <= kTable ? PartName{} : PartName{table, kTable}; }

  auto operator<=>(const PartName&) const = default;
};

// The parts that some work may read or change. A parent stands for all its children too. It points
// into the names and operations that it is given.
class Reach {
 public:
  Reach() = default;
  explicit Reach(PartName name) { Add(name); }

  void Add(PartName name);
  void Add(const schema::Checked& operation);

  // Sorted, and each once.
  const std::vector<PartName>& Names();

 private:
  void AddStep(const schema::Checked& step);

  std::vector<PartName> names_;
};

}  // namespace epochal::replay
