// Dates and times as exports spell them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace epochal::import {

enum class DateOrder { kDayFirst, kMonthFirst, kYearFirst };

struct Timestamp {
  int64_t seconds = 0;  // Since 1970 in UTC. A time without a zone is taken as UTC.
  int64_t nanoseconds = 0;
};

// A date with an optional time and zone. `order` matters only where the text leaves it open: in
// 03/04/2026, and not in 2026-04-03, 3 Apr 2026 or 03.04.2026. With `insist` it holds for
// the last two as well.
std::optional<Timestamp> ParseTimestamp(std::string_view text, DateOrder order,
                                        bool insist = false);

}  // namespace epochal::import
