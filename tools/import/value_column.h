// The column that holds the comparison values, and how it is spelt.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "epochal/records.h"
#include "tools/import/timestamp.h"

namespace epochal::import {

// A ValueColumn surveys values first, and keeps the notations in which all of them make sense. If
// two of those give different values, the column is ambiguous.
class ValueColumn {
 public:
  // The user's explicit choices.
  struct Settings {
    std::optional<ComparisonType> type;
    std::optional<char> decimal;
    std::optional<DateOrder> date_order;
    std::optional<int64_t> ticks_per_second;
  };

  explicit ValueColumn(const Settings& settings);

  // `line` is for the message if this is the value that makes the column ambiguous.
  absl::Status Survey(std::string_view text, uint64_t line, bool points_may_group);

  // Ends the survey. `file` is for the message.
  absl::Status Settle(std::string_view file);

  ComparisonType type() const { return type_; }
  std::optional<int64_t> ticks_per_second() const;  // Nothing unless it holds timestamps.

  // Fails for a value that was not surveyed and does not fit those that were.
  absl::StatusOr<ValueView> Read(std::string_view text) const;

 private:
  struct Notation {
    char decimal = 0;  // The decimal mark of numbers, or 0 for timestamps.
    DateOrder order = DateOrder::kDayFirst;
    // What the survey has found in this notation.
    uint64_t fingerprint = 0;
    bool fractions = false;
    bool huge = false;  // Whether any number is beyond 2^53, where a double rounds.
    int64_t ticks_per_second = 1000;
  };

  bool Note(std::string_view text, Notation& notation) const;
  absl::Status Misfit(std::string_view text) const;
  absl::Status Ambiguous(std::string_view file) const;
  absl::StatusOr<ValueView> ReadTime(std::string_view text) const;

  const Settings settings_;
  std::vector<Notation> notations_;
  bool points_may_group_ = false;
  std::string doubt_;  // The first value that the remaining notations read differently.
  uint64_t doubt_line_ = 0;
  ComparisonType type_ = ComparisonType::kLong;
};

}  // namespace epochal::import
