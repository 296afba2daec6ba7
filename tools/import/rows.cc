#include "tools/import/rows.h"

#include "base/errors.h"
#include "base/text.h"
#include "tools/input/spelling.h"

namespace epochal::import {

absl::Status ReadRows(input::TextSource& source, const RowRequest& request) {
  constexpr size_t kTellingBytes = 8;
  std::string start;
  while (!source.at_end() && input::Trimmed(start).size() < kTellingBytes &&
         start.size() < input::kMaxItemBytes) {
    ASSIGN_OR_RETURN(const std::string_view text, source.Read());
    start += text;
  }
  std::string_view first = input::Trimmed(start);
  if (first.empty()) return Fail(Error::kInvalid, "{} is empty", source.name());
  const bool array = first[0] == '[';
  if (array) first = input::Trimmed(first.substr(1));
  if (first.starts_with('{') || (array && first.starts_with(']'))) {
    return ReadJsonRows(source, start, request);
  }
  return ReadCsvRows(source, std::move(start), request);
}

absl::StatusOr<std::optional<size_t>> FindColumn(std::string_view column,
                                                 const std::vector<std::string_view>& names) {
  std::optional<size_t> found;
  for (const bool exactly : {true, false}) {
    for (size_t i = 0; i < names.size(); ++i) {
      if (exactly ? names[i] != column : input::Folded(names[i]) != input::Folded(column)) continue;
      if (found) {
        return Fail(Error::kInvalid, "{} could be column {} ({}) or {} ({}); {}", Quote(column),
                    *found + 1, Quote(names[*found]), i + 1, Quote(names[i]),
                    exactly ? "rename one" : "spell it exactly");
      }
      found = i;
    }
    if (found) break;
  }
  return found;
}

}  // namespace epochal::import
