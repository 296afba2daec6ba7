#include "schema/suggest.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>

#include <fmt/core.h>

#include "base/text.h"

namespace epochal {
namespace {

// Bounds the work on a long name.
constexpr size_t kComparedBytes = 80;

// The edit distance between the first kComparedBytes of two names, ignoring case.
size_t Distance(std::string_view a, std::string_view b) {
  a = a.substr(0, kComparedBytes);
  b = b.substr(0, kComparedBytes);
  const auto same = [&](size_t i, size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) ==
           std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::array<std::array<uint16_t, kComparedBytes + 1>, 3> rows{};  // The table's last three rows.
  std::iota(rows[0].begin(), rows[0].end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    auto& row = rows[i % 3];
    const auto& above = rows[(i - 1) % 3];
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j - 1] + (same(i, j) ? 0 : 1), above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {  // Two letters were swapped.
        row[j] = std::min<int>(row[j], rows[(i - 2) % 3][j - 2] + 1);
      }
    }
  }
  return rows[a.size() % 3][b.size()];
}

}  // namespace

std::string_view Nearest(std::string_view name, std::span<const std::string_view> candidates) {
  std::string_view nearest;
  size_t least = kComparedBytes + 1;
  for (const std::string_view candidate : candidates) {
    const size_t distance = Distance(name, candidate);
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string Suggest(std::string_view name, std::span<const std::string_view> candidates) {
  if (candidates.empty() || name.size() > kComparedBytes) return "";
  const std::string_view nearest = Nearest(name, candidates);
  if (Distance(name, nearest) > std::min<size_t>(name.size() / 3, 3)) return "";
  return fmt::format(" (did you mean {}?)", Quote(nearest));
}

}  // namespace epochal
