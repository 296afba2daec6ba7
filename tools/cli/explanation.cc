#include "tools/cli/explanation.h"

#include "replay/recover.h"
#include "schema/fail.h"
#include "schema/text.h"
#include "tools/cli/operation_text.h"
#include "tools/cli/phrases.h"
#include "tools/cli/stores.h"
#include "tools/cli/table.h"
#include "tools/inspect/trace.h"
#include "tools/json/state_writer.h"
#include "tools/json/view_writer.h"

namespace epochal::cli {
namespace {

using inspect::KeyEvent;
using inspect::PartitionStanding;
using std::to_string;

template <typename Event>
struct Step {
  uint64_t index;
  int64_t time;
  std::string_view op;
  std::string detail;  // The operation's members, or just its segment.
  Event event;
};

struct Replayed {
  uint64_t earliest = 0;
  state::State state;
};

// `start` sees the state where the history starts, and `step` the one after each operation.
absl::StatusOr<Replayed> ReplayAll(
    const std::string& directory, const std::function<void(const state::State&)>& start,
    const std::function<void(const journal::Record&, const schema::Checked&, const state::State&)>&
        step) {
  ASSIGN_OR_RETURN(const std::string path, replay::CleanPath(directory));
  ASSIGN_OR_RETURN(const auto remote, RemoteOf(path));
  Activity activity("replaying");
  ASSIGN_OR_RETURN(replay::Recovery recovery,
                   replay::FindStart(
                       journal::FileSystem::Posix(), path,
                       {.from = replay::RecoveryRequest::From::kEarliest, .remote = remote.get()}));
  Replayed replayed{recovery.state.index, std::move(recovery.state)};
  start(replayed.state);
  RETURN_IF_ERROR(
      replay::Replayer(*recovery.survey.journal, recovery.tail, replayed.state, activity.progress())
          .RunTo(replay::Replayer::kToTheEnd, [&](const auto& record, const auto& operation) {
            step(record, operation, replayed.state);
          }));
  return replayed;
}

void PrintTrimmed(const Replayed& replayed, std::string_view then, json::Output& out) {
  if (replayed.earliest == 0) return;
  out.Print("the history up to index {} has been trimmed; then: {}\n", replayed.earliest,
            Printable(then));
}

void WriteRange(const Replayed& replayed, json::Writer& out) {
  out.Name("index").Number(replayed.state.index);
  out.Name("earliestIndex").Number(replayed.earliest);
  out.Name("trimmed").Bool(replayed.earliest > 0);
}

template <typename Event, typename Fill>
void WriteSteps(const std::vector<Step<Event>>& steps, json::Writer& out, const Fill& fill) {
  out.Name("history").Array([&] {
    for (const Step<Event>& step : steps) {
      out.Object([&] {
        out.Name("index").Number(step.index);
        out.Name("time").Number(step.time);
        out.Name("op").Text(step.op);
        fill(step);
      });
    }
  });
}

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
    out.Name("invalidation");
    known.invalidation ? out.Text(*known.invalidation) : out.Null();
  });
}

void PrintSteps(const std::vector<Step<std::optional<PartitionStanding>>>& steps,
                json::Output& out) {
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

std::string_view NameOf(KeyEvent::Kind kind) {
  return std::array{"won", "lost", "reverted", "removed"}[static_cast<size_t>(kind)];
}

bool IsRecord(const KeyEvent& event) { return event.kind <= KeyEvent::Kind::kLost; }

std::string LocationsText(const std::map<uint32_t, KeyLocation>& locations) {
  std::string text;
  for (const auto& [number, location] : locations) {
    text +=
        fmt::format("{}{}, partition {}", text.empty() ? "" : "; ", LocationText(location), number);
  }
  return text.empty() ? "absent" : text;
}

void PrintSteps(const std::vector<Step<KeyEvent>>& steps, json::Output& out) {
  Table table(out, {">index", "time (UTC)", "operation", ">partition", "segment", "record",
                    "outcome", "the key after it"});
  for (const Step<KeyEvent>& step : steps) {
    const KeyEvent& event = step.event;
    const std::string record =
        (event.deleted ? "delete at " : "") + json::Format(json::ViewOf(event.value));
    table.Add({to_string(step.index), Time(step.time), std::string(step.op),
               to_string(event.partition), step.detail, IsRecord(event) ? record : "",
               std::string(NameOf(event.kind)), LocationText(event.holder)},
              event.kind == KeyEvent::Kind::kWon ? Style::kPlain : Style::kNotable);
  }
}

}  // namespace

absl::Status ExplainPartition(const std::string& directory, const std::string& mv,
                              const std::string& partition, bool as_json, json::Output& out) {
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

absl::Status ExplainKey(const std::string& directory, const std::string& table,
                        const std::string& key, std::optional<uint32_t> partition, bool as_json,
                        json::Output& out) {
  inspect::KeyTracer tracer(table, key, partition);
  std::map<uint32_t, KeyLocation> first;
  std::vector<Step<KeyEvent>> steps;
  const auto start = [&](const state::State& state) {
    tracer.Start(state);
    first = tracer.locations();
  };
  const auto step = [&](const journal::Record& record, const schema::Checked& operation,
                        const state::State& state) {
    for (KeyEvent& event : tracer.Look(operation, state)) {
      steps.push_back({record.index, record.time, operation.form->name,
                       std::string(operation.Name("segment")), std::move(event)});
    }
  };
  ASSIGN_OR_RETURN(const Replayed replayed, ReplayAll(directory, start, step));
  if (first.empty() && steps.empty())
    RETURN_IF_ERROR(state::FindTable(replayed.state, table).status());
  if (!as_json) {
    PrintTrimmed(replayed, LocationsText(first), out);
    if (steps.empty()) out.Print("no operation in the history touches the key {}\n", KeyText(key));
    PrintSteps(steps, out);
    out.Print("now, at index {}: {}\n", replayed.state.index,
              Printable(LocationsText(tracer.locations())));
    return absl::OkStatus();
  }
  json::Writer writer(out);
  const auto write_location = [&writer](const KeyLocation& at) { json::WriteLocation(at, writer); };
  writer.Line([&] {
    writer.Name("table").Text(table);
    writer.KeyMember(key);
    WriteRange(replayed, writer);
    writer.Name("earliest").Map(first, write_location);
    WriteSteps(steps, writer, [&](const Step<KeyEvent>& each) {
      writer.Name("partition").Number(each.event.partition);
      if (!each.detail.empty()) writer.Name("segment").Text(each.detail);
      writer.Name("outcome").Text(NameOf(each.event.kind));
      if (IsRecord(each.event)) {
        writer.Name("value").Comparison(json::ViewOf(each.event.value));
        writer.Name("delete").Bool(each.event.deleted);
      }
      writer.Name("after").Maybe(each.event.holder, write_location);
    });
    writer.Name("now").Map(tracer.locations(), write_location);
  });
  return absl::OkStatus();
}

}  // namespace epochal::cli
