#include "tools/import/timestamp.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include <absl/container/inlined_vector.h>
#include <absl/strings/ascii.h>
#include <absl/time/civil_time.h>

#include "tools/input/spelling.h"

namespace epochal::import {
namespace {

// A custom parser, because absl::ParseTime needs a format, and these spellings make hundreds.

constexpr std::array<std::string_view, 12> kMonths = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};
constexpr std::array<std::string_view, 10> kFillers = {"t",  "at", "of", "st",  "nd",
                                                       "rd", "th", "z",  "utc", "gmt"};
constexpr std::array<std::string_view, 11> kSeparators = {" ",  "-",  "/",  ".",      ",",     "_",
                                                          "年", "月", "日", "\u00a0", "\u202f"};

// Returns the 1-based position of the name that `word` spells or abbreviates, or 0 if none.
int NumberAmong(std::span<const std::string_view> names, std::string_view word) {
  for (size_t i = 0; i < names.size() && word.size() >= 3; ++i) {
    if (names[i].starts_with(word)) return static_cast<int>(i) + 1;
  }
  return 0;
}

int ValueOf(std::string_view digits) {
  return static_cast<int>(
      std::min<uint64_t>(input::ParseDigits(digits).value_or(0), 1'000'000'000));
}

class Parser {
 public:
  Parser(std::string_view text, bool insist) : rest_(text), insist_(insist) {}

  std::optional<Timestamp> Parse(DateOrder order) {
    while (!rest_.empty()) {
      if (!Step()) return std::nullopt;
    }
    if (!Arrange(order)) return std::nullopt;
    int year = ValueOf(fields_[0]);
    if (fields_[0].size() == 2) year += year < 69 ? 2000 : 1900;  // As POSIX has it.
    const int month = month_ != 0 ? month_ : ValueOf(fields_[1]);
    const absl::CivilSecond civil(year, month, ValueOf(fields_[2]), hour_, minute_);
    const bool exists = (fields_[0].size() == 2 || fields_[0].size() == 4) &&
                        civil.month() == month && civil.day() == ValueOf(fields_[2]) &&
                        civil.hour() == hour_ && civil.minute() == minute_ && second_ <= 60 &&
                        month <= 12 && civil.year() == year;
    if (!exists) return std::nullopt;
    return Timestamp{civil + second_ - absl::CivilSecond(1970) - zone_seconds_, nanoseconds_};
  }

 private:
  std::string_view TakeWhile(bool (*belongs)(unsigned char)) {
    const size_t size = std::find_if_not(rest_.begin(), rest_.end(), belongs) - rest_.begin();
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }
  std::string_view Digits() { return TakeWhile(absl::ascii_isdigit); }

  bool Take(std::string_view text) {
    const bool there = rest_.starts_with(text);
    if (there) rest_.remove_prefix(text.size());
    return there;
  }

  bool Step() {
    const size_t fields = fields_.size() + (month_ != 0 ? 1 : 0);
    if (rest_[0] == '+' || (rest_[0] == '-' && timed_)) return Zone();
    if (absl::ascii_isalpha(rest_[0])) return Word(TakeWhile(absl::ascii_isalpha));
    const std::string_view digits = Digits();
    if (digits.empty()) {
      if (rest_[0] == '.' && fields == 1) dotted_ = true;
      return std::any_of(kSeparators.begin(), kSeparators.end(),
                         [this](auto s) { return Take(s); });
    }
    if (Take(":")) {
      const std::string_view minutes = Digits();
      return Clock(digits, minutes, Take(":") ? Digits() : "00");
    }
    if (fields == 3) {
      return digits.size() == 6 &&
             Clock(digits.substr(0, 2), digits.substr(2, 2), digits.substr(4));
    }
    if (fields == 0 && digits.size() == 8 && !rest_.empty()) {
      fields_ = {digits.substr(0, 4), digits.substr(4, 2), digits.substr(6)};
    } else {
      fields_.push_back(digits);
    }
    return true;
  }

  bool Clock(std::string_view hours, std::string_view minutes, std::string_view seconds) {
    hour_ = ValueOf(hours);
    minute_ = ValueOf(minutes);
    second_ = ValueOf(seconds);
    if (Take(".") || Take(",")) {
      std::string fraction(Digits());
      fraction.resize(9, '0');
      nanoseconds_ = ValueOf(fraction);
    }
    return !std::exchange(timed_, true) && minutes.size() == 2 && seconds.size() == 2;
  }

  bool Zone() {
    const int sign = rest_[0] == '-' ? -1 : 1;
    rest_.remove_prefix(1);
    std::string_view hours = Digits();
    std::string_view minutes = Take(":") ? Digits() : "0";
    if (hours.size() == 4) {
      minutes = hours.substr(2);
      hours = hours.substr(0, 2);
    }
    if (hours.empty() || ValueOf(hours) > 23 || ValueOf(minutes) > 59) return false;
    zone_seconds_ = sign * (ValueOf(hours) * 3600 + ValueOf(minutes) * 60);
    return true;
  }

  bool Word(std::string_view written) {
    const std::string word = input::Folded(written);
    if (word == "am" || word == "pm") {
      const bool valid = timed_ && hour_ >= 1 && hour_ <= 12;
      hour_ = hour_ % 12 + (word == "pm" ? 12 : 0);
      return valid;
    }
    if (const int month = NumberAmong(kMonths, word)) return std::exchange(month_, month) == 0;
    return NumberAmong(kWeekdays, word) != 0 ||
           std::count(kFillers.begin(), kFillers.end(), word) > 0;
  }

  // Puts the fields in the order year, month, day.
  bool Arrange(DateOrder order) {
    if (fields_.size() != (month_ != 0 ? 2 : 3)) return false;
    if (month_ != 0) fields_.insert(fields_.begin() + 1, "");
    if (fields_[0].size() == 4) return true;
    const bool year_last = !insist_ || order != DateOrder::kYearFirst || fields_[2].size() == 4;
    if (month_ != 0 ? year_last : !insist_ && dotted_ && fields_[2].size() == 4)
      order = DateOrder::kDayFirst;
    if (order == DateOrder::kYearFirst) return true;
    std::swap(fields_[0], fields_[2]);
    if (order == DateOrder::kMonthFirst) std::swap(fields_[1], fields_[2]);
    return true;
  }

  std::string_view rest_;
  const bool insist_;
  absl::InlinedVector<std::string_view, 3> fields_;  // The date's numbers.
  int month_ = 0;                                    // Nonzero if the month is given by name.
  bool dotted_ = false;
  bool timed_ = false;
  int hour_ = 0;
  int minute_ = 0;
  int second_ = 0;
  int nanoseconds_ = 0;
  int zone_seconds_ = 0;
};

}  // namespace

std::optional<Timestamp> ParseTimestamp(std::string_view text, DateOrder order, bool insist) {
  return Parser(text, insist).Parse(order);
}

}  // namespace epochal::import
