#include "base/errors.h"
#include "base/text.h"
#include "tools/cli/commands/explain/explanations.h"
#include "tools/cli/commands/explain/replayed.h"
#include "tools/cli/render/phrases.h"
#include "tools/cli/render/table.h"
#include "tools/inspect/trace.h"
#include "tools/json/write/state_writer.h"

namespace epochal::cli {
namespace {

using inspect::KeyEvent;
using std::to_string;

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

void PrintSteps(const std::vector<Step<KeyEvent>>& steps, Output& out) {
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

absl::Status ExplainKey(const std::string& directory, const std::string& table,
                        const std::string& key, std::optional<uint32_t> partition, bool as_json,
                        Output& out) {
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
