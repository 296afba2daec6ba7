#include "replay/history.h"

#include "journal/status_macros.h"
#include "replay/replayer.h"
#include "schema/fail.h"

namespace epochal::replay {

absl::Status ReadHistory(FileSystem& fs, const std::string& directory, std::optional<uint64_t> from,
                         std::optional<uint64_t> to, const HistoryVisitor& visit) {
  ASSIGN_OR_RETURN(const Survey survey, SurveyStore(fs, directory));
  const uint64_t earliest = survey.earliest_index();
  const uint64_t after = from ? std::max<uint64_t>(*from, 1) - 1 : earliest;
  const uint64_t last = to.value_or(UINT64_MAX);
  if (after < earliest || (earliest > 0 && last <= earliest)) return Trimmed(survey);

  journal::Reader reader(survey.journal, {.after = after, .acknowledged = survey.acknowledged});
  journal::Chunk chunk;
  while (true) {
    ASSIGN_OR_RETURN(const bool more, reader.Read(chunk));
    if (!more) return absl::OkStatus();
    for (const journal::Record& record : chunk.records) {
      if (record.index > last) return absl::OkStatus();
      const absl::StatusOr<schema::Checked> checked = schema::Check(schema::WordsOf(record.bytes));
      if (!checked.ok()) return Unreplayable(chunk, record, checked.status());
      visit(record, *checked);
      if (record.index == last) return absl::OkStatus();
      const auto operation = checked->operation;
      if (operation.isUpgrade() && operation.getUpgrade().getLevel() > kNewestLevel) {
        return Unreplayable(
            chunk, record,
            Fail(Error::kTooNew, "it goes to level {}", operation.getUpgrade().getLevel()));
      }
    }
  }
}

}  // namespace epochal::replay
