#include "base/errors.h"
#include "base/text.h"
#include "replay/admin/history.h"
#include "tools/cli/commands/explain/explanations.h"
#include "tools/cli/commands/explain/replayed.h"
#include "tools/cli/render/operation_text.h"
#include "tools/cli/render/phrases.h"
#include "tools/cli/render/table.h"
#include "tools/cli/stores.h"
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

void WriteStanding(const std::optional<PartitionStanding>& standing, json::Writer& out,
                   const Usability* usability = nullptr) {
  out.Maybe(standing, [&](const PartitionStanding& known) {
    json::WriteEpochs(known.epochs, out);
    json::WriteCause(known.cause, out);
    out.Name("invalidation").TextOrNull(known.invalidation);
    if (usability != nullptr) json::WriteUsability(*usability, out);
  });
}

// The whole chain, a link to a line, where other outputs leave out its middle.
void PrintUsability(const Usability& usability, Output& out) {
  if (usability.chain.size() <= 1)
    return out.Print("it is {}usable\n", usability.usable() ? "" : "not ");
  out.Print("it is not usable:\n");
  const std::vector<Usability::Link>& chain = usability.chain;
  for (size_t i = 1; i < chain.size(); ++i) {
    out.Print("  {} reads {}\n", chain[i - 1].ToString(), chain[i].ToString());
  }
  out.Print("  {}\n", Usability{usability.obstacle, {chain.back()}, usability.reason}.ToString());
}

absl::StatusOr<std::vector<inspect::Renaming>> ReadRenamings(const std::string& directory) {
  ASSIGN_OR_RETURN(const StorePath store, LocateStore(directory));
  std::vector<inspect::Renaming> renamings;
  const auto note = [&renamings](const journal::Record& record, const schema::Checked& operation) {
    for (const schema::Checked& step : operation.steps()) {
      if (auto renaming = inspect::Renaming::In(record.index, step))
        renamings.push_back(*std::move(renaming));
    }
  };
  RETURN_IF_ERROR(replay::History(store).Read(note));
  return renamings;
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
  ASSIGN_OR_RETURN(const std::vector<inspect::Renaming> renamings, ReadRenamings(directory));
  inspect::PartitionTracer tracer(mv, partition, renamings);
  std::optional<PartitionStanding> first;
  std::vector<Step<std::optional<PartitionStanding>>> steps;
  const auto start = [&](const state::State& state) {
    if (tracer.Look(state)) first = tracer.standing();
  };
  const auto step = [&](const journal::Record& record, const schema::Checked& operation,
                        const state::State& state) {
    const bool renamed = tracer.Follow(record.index, operation);
    if (!tracer.Look(state) && !(renamed && tracer.standing())) return;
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
  Usability usability;
  if (tracer.standing()) {
    usability = state::UsabilityGraph(replayed.state)
                    .Explain(**replayed.state.views.Find(tracer.mv()), partition);
  }
  if (!as_json) {
    PrintTrimmed(replayed, StandingText(first), out);
    PrintSteps(steps, out);
    out.Print("now, at index {}: {}\n", replayed.state.index,
              Printable(StandingText(tracer.standing())));
    if (tracer.standing()) PrintUsability(usability, out);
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
    WriteStanding(tracer.standing(), writer.Name("now"), &usability);
  });
  return absl::OkStatus();
}

}  // namespace epochal::cli
