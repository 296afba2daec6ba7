#include "replay/admin/history.h"

#include "base/errors.h"
#include "replay/recovery/journaled_operation.h"

namespace epochal::replay {

History::History(const Disk& disk, std::string directory, std::optional<uint64_t> from,
                 std::optional<uint64_t> to, Remote* remote)
    : disk_(disk),
      directory_(std::move(directory)),
      remote_(remote),
      last_(to.value_or(UINT64_MAX)) {
  if (from) after_ = std::max<uint64_t>(*from, 1) - 1;
}

absl::Status History::Read(const Visitor& visit) {
  ASSIGN_OR_RETURN(const Survey survey, SurveyStore(disk_, directory_, remote_));
  const uint64_t earliest = survey.earliest_index();
  after_ = after_.value_or(earliest);
  if (*after_ < earliest || (earliest > 0 && last_ <= earliest)) return Trimmed(survey);

  const auto reader =
      survey.journal->Read({.after = *after_, .acknowledged = survey.acknowledged, .resume = end_});
  journal::Chunk chunk;
  while (!done()) {
    ASSIGN_OR_RETURN(const bool more, reader->Read(chunk));
    if (!more) break;
    RETURN_IF_ERROR(Visit(chunk, visit));
  }
  end_ = reader->end();
  return absl::OkStatus();
}

absl::Status History::Visit(const journal::Chunk& chunk, const Visitor& visit) {
  for (const journal::Record& record : chunk.records) {
    const JournaledOperation stored{chunk, record};
    schema::Encoded expanded;
    ASSIGN_OR_RETURN(const schema::Words words, stored.Words(expanded));
    const absl::StatusOr<schema::Checked> checked = schema::Check(words);
    if (!checked.ok()) return stored.Unreplayable(checked.status());
    visit(record, *checked);
    after_ = record.index;
    if (done()) break;
    const auto operation = checked->operation;
    if (operation.isUpgrade() && operation.getUpgrade().getLevel() > kNewestLevel) {
      return stored.Unreplayable(
          Fail(Error::kTooNew, "it goes to level {}", operation.getUpgrade().getLevel()));
    }
  }
  return absl::OkStatus();
}

}  // namespace epochal::replay
