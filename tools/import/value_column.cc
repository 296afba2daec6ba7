#include "tools/import/value_column.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include <absl/hash/hash.h>

#include "base/errors.h"
#include "base/text.h"
#include "tools/import/number.h"
#include "tools/input/spelling.h"

namespace epochal::import {
namespace {

constexpr int64_t kNanosPerSecond = 1'000'000'000;
constexpr int64_t kExactInDouble = int64_t{1} << 53;
constexpr std::array kOrders = {DateOrder::kDayFirst, DateOrder::kMonthFirst,
                                DateOrder::kYearFirst};

// Whether a number is beyond 2^53, where distinct integers may round to one double. A double that
// large came from an integer that did not fit, or from a spreadsheet that rounded it.
bool IsHuge(const std::variant<int64_t, double>& number) {
  const int64_t* integer = std::get_if<int64_t>(&number);
  if (integer != nullptr) return *integer > kExactInDouble || *integer < -kExactInDouble;
  return std::abs(std::get<double>(number)) > static_cast<double>(kExactInDouble);
}

}  // namespace

ValueColumn::ValueColumn(const Settings& settings) : settings_(settings) {
  for (const char decimal : {'.', ','}) {
    if (settings.decimal.value_or(decimal) == decimal) notations_.push_back({.decimal = decimal});
  }
  for (const DateOrder order : kOrders) {
    if (settings.date_order.value_or(order) == order) notations_.push_back({.order = order});
  }
}

bool ValueColumn::Note(std::string_view text, Notation& notation) const {
  if (notation.decimal != 0) {
    const auto number = ParseNumber(text, notation.decimal);
    if (!number) return false;
    notation.fractions |= std::holds_alternative<double>(*number);
    notation.huge |= IsHuge(*number);
    notation.fingerprint = absl::HashOf(notation.fingerprint, *number);
    return true;
  }
  const std::optional<Timestamp> time =
      ParseTimestamp(text, notation.order, settings_.date_order.has_value());
  if (!time) return false;
  while (time->nanoseconds % (kNanosPerSecond / notation.ticks_per_second) != 0) {
    notation.ticks_per_second *= 1000;
  }
  notation.fingerprint = absl::HashOf(notation.fingerprint, time->seconds);
  return true;
}

absl::Status ValueColumn::Survey(std::string_view text, uint64_t line, bool points_may_group) {
  if (settings_.type == ComparisonType::kString) return absl::OkStatus();
  points_may_group_ = points_may_group;
  text = input::Trimmed(text);
  size_t kept = 0;
  for (Notation& notation : notations_) {
    if (Note(text, notation)) notations_[kept++] = notation;
  }
  if (kept == 0) return Misfit(text);
  notations_.resize(kept);
  const bool agreed = std::all_of(notations_.begin(), notations_.end(), [this](const Notation& n) {
    return n.fingerprint == notations_[0].fingerprint;
  });
  if (agreed) {
    doubt_.clear();
  } else if (doubt_.empty()) {
    doubt_ = text;
    doubt_line_ = line;
  }
  return absl::OkStatus();
}

absl::Status ValueColumn::Settle(std::string_view file) {
  const Notation& notation = notations_[0];
  const bool plain_point =
      notation.decimal == '.' && !points_may_group_ && doubt_.find(',') == std::string::npos;
  if (!doubt_.empty() && !plain_point) return Ambiguous(file);
  type_ =
      settings_.type.value_or(notation.fractions ? ComparisonType::kDouble : ComparisonType::kLong);
  if (!settings_.type && notation.fractions && notation.huge) {
    return Fail(Error::kInvalid,
                "{}: the values are not all 64-bit integers, and some are too large for a double "
                "to hold exactly; give --type double to round them, or --type string",
                file);
  }
  return absl::OkStatus();
}

std::optional<int64_t> ValueColumn::ticks_per_second() const {
  if (notations_[0].decimal != 0) return std::nullopt;
  return settings_.ticks_per_second.value_or(notations_[0].ticks_per_second);
}

absl::StatusOr<ValueView> ValueColumn::Read(std::string_view text) const {
  if (type_ == ComparisonType::kString) return text;
  text = input::Trimmed(text);
  if (notations_[0].decimal == 0) return ReadTime(text);
  const auto number = ParseNumber(text, notations_[0].decimal);
  if (!number) return Misfit(text);
  const bool plain_point = !points_may_group_ && text.find(',') == std::string_view::npos;
  if (notations_.size() > 1 && !plain_point &&
      ParseNumber(text, notations_[1].decimal).value_or(*number) != *number) {
    return Fail(Error::kInvalid, "the number {} is ambiguous; give --decimal", Quote(text));
  }
  if (type_ == ComparisonType::kDouble && (settings_.type || !IsHuge(*number))) {
    return std::visit([](auto value) { return ValueView(static_cast<double>(value)); }, *number);
  }
  if (type_ == ComparisonType::kLong && number->index() == 0) return std::get<int64_t>(*number);
  return Fail(Error::kInvalid, "{} does not fit the table's type exactly; give --type double",
              Quote(text));
}

absl::StatusOr<ValueView> ValueColumn::ReadTime(std::string_view text) const {
  const std::optional<Timestamp> time =
      ParseTimestamp(text, notations_[0].order, settings_.date_order.has_value());
  if (!time) return Misfit(text);
  for (const Notation& other : std::span(notations_).subspan(1)) {
    if (ParseTimestamp(text, other.order).value_or(*time).seconds == time->seconds) continue;
    return Fail(Error::kInvalid, "the date {} is ambiguous; give --date-order", Quote(text));
  }
  const int64_t per_second = *ticks_per_second();
  const int64_t tick = kNanosPerSecond / per_second;
  if (!settings_.ticks_per_second && time->nanoseconds % tick != 0) {
    return Fail(Error::kInvalid, "{} is finer than the times before it; give --time-unit",
                Quote(text));
  }
  int64_t ticks = 0;
  if (__builtin_mul_overflow(time->seconds, per_second, &ticks) ||
      __builtin_add_overflow(ticks, time->nanoseconds / tick, &ticks)) {
    return Fail(Error::kInvalid, "{} does not fit 64 bits of nanoseconds; give --time-unit us",
                Quote(text));
  }
  return type_ == ComparisonType::kLong ? ValueView(ticks) : ValueView(static_cast<double>(ticks));
}

absl::Status ValueColumn::Misfit(std::string_view text) const {
  if (text.empty()) return Fail(Error::kInvalid, "it is empty, and every row needs a value");
  const bool number = ParseNumber(text, '.') || ParseNumber(text, ',');
  const bool time = std::any_of(kOrders.begin(), kOrders.end(), [text](DateOrder order) {
    return ParseTimestamp(text, order, /*insist=*/true);
  });
  if (!number && !time) {
    return Fail(Error::kInvalid,
                "{} is neither a number nor a timestamp; to compare values as text, give --type "
                "string",
                Quote(text));
  }
  const bool mixed = std::all_of(notations_.begin(), notations_.end(),
                                 [time](const Notation& n) { return (n.decimal != 0) == time; });
  if (mixed) {
    return Fail(Error::kInvalid, "{} is a {}, and the values before it are not", Quote(text),
                time ? "timestamp" : "number");
  }
  return Fail(Error::kInvalid, "{} is not spelt as {} or the values before it suggest", Quote(text),
              time ? "--date-order" : "--decimal");
}

absl::Status ValueColumn::Ambiguous(std::string_view file) const {
  return Fail(Error::kInvalid, "{}:{}: {} is ambiguous, and no other value shows {}", file,
              doubt_line_, Quote(doubt_),
              notations_[0].decimal != 0
                  ? "whether that mark groups thousands; give --decimal point or comma"
                  : "the order of day, month and year; give --date-order dmy, mdy or ymd");
}

}  // namespace epochal::import
