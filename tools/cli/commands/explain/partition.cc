#include "base/errors.h"
#include "base/text.h"
#include "tools/cli/commands/explain/explanations.h"
#include "tools/cli/commands/explain/replayed.h"
#include "tools/cli/render/operation_text.h"
#include "tools/cli/render/phrases.h"
#include "tools/cli/render/table.h"
#include "tools/inspect/trace.h"
#include "tools/json/write/view_writer.h"

namespace epochal::cli {
namespace {

using inspect::PartitionStanding;
using std::to_string;

std::string StandingText(const std::optional<PartitionStanding>& standing) {
  if (!standing) return "absent";
  std::string text = EpochsText(standing->epochs);
  if (standing->cause) {
    text +=
        fmt::format(", raised at index {}: {}", standing->cause->index, standing->cause->reason);
  } else if (standing->epochs.dirty()) {
    text += ", as the host set them";
  }
  if (standing->invalidation) {
    text += "; the whole view awaits a complete refresh: " + *standing->invalidation;
  }
  return text;
}

void WriteStanding(const std::optional<PartitionStanding>& standing, json::Writer& out) {
  out.Maybe(standing, [&out](const PartitionStanding& known) {
    json::WriteEpochs(known.epochs, out);
    json::WriteCause(known.cause, out);
    out.Name("invalidation").TextOrNull(known.invalidation);
  });
}

void PrintSteps(const std::vector<Step<std::optional<PartitionStanding>>>& steps, Output& out) {
  Table table(out,
              {">index", "time (UTC)", "operation", ">refresh", ">latest", "state", "members"});
  for (const auto& step : steps) {
    const auto& after = step.event;
    const bool dirty = after && after->epochs.dirty();
    std::string state = !after ? "absent" : dirty ? "dirty" : "clean";
    if (after && after->invalidation) state += ", schemaChange";
    table.Add({to_string(step.index), Time(step.time), std::string(step.op),
               after ? to_string(after->epochs.refresh_epoch) : "",
               after ? to_string(after->epochs.latest_epoch) : "", state, step.detail},
              dirty ? Style::kNotable : Style::kPlain);
  }
}

}  // namespace

absl::Status ExplainPartition(const std::string& directory, const std::string& mv,
                              const std::string& partition, bool as_json, Output& out) {
  inspect::PartitionTracer tracer(mv, partition);
  std::optional<PartitionStanding> first;
  std::vector<Step<std::optional<PartitionStanding>>> steps;
  const auto start = [&](const state::State& state) {
    if (tracer.Look(state)) first = tracer.standing();
  };
  const auto step = [&](const journal::Record& record, const schema::Checked& operation,
                        const state::State& state) {
    if (!tracer.Look(state)) return;
    steps.push_back({record.index, record.time, operation.form->name, MembersText(operation),
                     tracer.standing()});
  };
  ASSIGN_OR_RETURN(const Replayed replayed, ReplayAll(directory, start, step));
  if (!first && steps.empty()) {
    const absl::StatusOr<const state::View*> view = state::FindView(replayed.state, mv);
    absl::Status unknown =
        view.ok() ? state::NoSuch("partition", partition, (*view)->partitions) : view.status();
    if (replayed.earliest == 0) return unknown;
    return Fail(Error::kNotFound, "{}; the history up to index {} has been trimmed",
                MessageOf(unknown), replayed.earliest);
  }
  if (!as_json) {
    PrintTrimmed(replayed, StandingText(first), out);
    PrintSteps(steps, out);
    out.Print("now, at index {}: {}\n", replayed.state.index,
              Printable(StandingText(tracer.standing())));
    return absl::OkStatus();
  }
  json::Writer writer(out);
  writer.Line([&] {
    writer.Name("mv").Text(mv);
    writer.Name("partition").Text(partition);
    WriteRange(replayed, writer);
    WriteStanding(first, writer.Name("earliest"));
    WriteSteps(steps, writer,
               [&](const auto& each) { WriteStanding(each.event, writer.Name("after")); });
    WriteStanding(tracer.standing(), writer.Name("now"));
  });
  return absl::OkStatus();
}

}  // namespace epochal::cli
