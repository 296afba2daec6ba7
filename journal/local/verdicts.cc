#include "journal/local/verdicts.h"

#include <algorithm>
#include <array>

namespace epochal::journal {
namespace {

enum Wanted { kNo, kYes, kAny };

struct Rule {
  NextLog next_log;
  Wanted acknowledged, later_log_marked, later_frame, second_look;
  Verdict verdict;

  constexpr bool Matches(const Findings& found) const {
    const auto is = [](Wanted wanted, bool fact) { return wanted != (fact ? kNo : kYes); };
    return next_log == found.next_log && is(acknowledged, found.acknowledged) &&
           is(later_log_marked, found.later_log_marked) && is(later_frame, found.later_frame) &&
           is(second_look, found.second_look);
  }
};

// A frame is written only once the frame before it is synced. So if a later frame is there, the bad
// one is complete by the second look, even if a writer was busy with it at the first.
// clang-format off
constexpr std::array<Rule, 8> kRules = {{
    // Next log           Acknowledged  Later log  Later frame  Second look
    {NextLog::kAdjoins,   kAny,         kAny,      kAny,        kAny,        Verdict::kGoOn},
    {NextLog::kLeavesGap, kAny,         kAny,      kAny,        kAny,        Verdict::kLostFrames},
    {NextLog::kOverlaps,  kAny,         kAny,      kAny,        kAny,        Verdict::kOverlap},
    {NextLog::kNone,      kYes,         kAny,      kAny,        kAny,        Verdict::kLostFrames},
    {NextLog::kNone,      kNo,          kYes,      kAny,        kAny,        Verdict::kLostLog},
    {NextLog::kNone,      kNo,          kNo,       kYes,        kNo,         Verdict::kLookAgain},
    {NextLog::kNone,      kNo,          kNo,       kYes,        kYes,        Verdict::kLostFrames},
    {NextLog::kNone,      kNo,          kNo,       kNo,         kAny,        Verdict::kEnd},
}};
// clang-format on

constexpr bool EveryCaseHasOneRule() {
  for (int bits = 0; bits < 4 * 16; ++bits) {
    const Findings found{static_cast<NextLog>(bits / 16), (bits & 8) != 0, (bits & 4) != 0,
                         (bits & 2) != 0, (bits & 1) != 0};
    const auto matches = [&found](const Rule& rule) { return rule.Matches(found); };
    if (std::count_if(kRules.begin(), kRules.end(), matches) != 1) return false;
  }
  return true;
}
static_assert(EveryCaseHasOneRule());

}  // namespace

Verdict VerdictOn(const Findings& findings) {
  const auto matches = [&findings](const Rule& rule) { return rule.Matches(findings); };
  return std::find_if(kRules.begin(), kRules.end(), matches)->verdict;
}

}  // namespace epochal::journal
