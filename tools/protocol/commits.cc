#include "tools/protocol/commits.h"

#include <algorithm>

namespace epochal::protocol {

replay::Pending PrepareCommit(replay::Engine& engine, absl::StatusOr<schema::Encoded> operation,
                              const json::Envelope& envelope) {
  replay::Pending pending = engine.pipeline().Prepare(std::move(operation));
  if (!pending.answer.ok()) return pending;
  const auto loads = [](const schema::Checked& step) {
    const wire::Operation::Reader op = step.operation;
    return op.isAddSegment() || op.isReplaceSegment() || op.isContinueSegment();
  };
  state::Prepared& prepared = pending.prepared;
  if (envelope.outcomes) prepared.detail = state::Detail::kOutcomes;
  if (envelope.changes ||
      (envelope.outcomes && std::ranges::any_of(prepared.checked.steps(), loads)))
    prepared.detail = state::Detail::kChanges;
  return pending;
}

// Not through MakeAnswer: a failure to write the result must not read as one of the commit.
Answer AnswerCommit(const absl::StatusOr<Result>& result, json::Extras extras) {
  if (!result.ok()) return {result.status()};
  Output members;
  json::Writer writer(members);
  json::WriteResult(*result, extras, writer);
  return {absl::OkStatus(), IndexOf(*result), std::move(members.text())};
}

Answer AnswerCheckpoint(replay::Engine& engine, const Request& request) {
  bool trim = false;
  const absl::Status read = request.Read({{"trim", &trim}});
  return read.ok() ? AnswerCheckpoint(engine, trim) : Answer{read};
}

Answer AnswerCheckpoint(replay::Engine& engine, bool trim) {
  return MakeAnswer([&](json::Writer& out) -> absl::StatusOr<uint64_t> {
    // First, since the disk may be full.
    if (trim) RETURN_IF_ERROR(engine.checkpointer().DropHistory());
    ASSIGN_OR_RETURN(const uint64_t index, engine.checkpointer().Checkpoint(trim));
    const auto bytes =
        journal::FileSize(engine.disk(), replay::ImagePath(engine.directory(), index));
    RETURN_IF_ERROR(AsIo(bytes.status()));
    ASSIGN_OR_RETURN(const replay::Survey survey, engine.SurveyFiles());
    out.Name("bytes").Number(*bytes);
    out.Name("earliestIndex").Number(survey.earliest_index());
    return index;
  });
}

}  // namespace epochal::protocol
