#include "tools/cli/render/state_text.h"

#include "base/text.h"
#include "replay/admin/overview.h"
#include "replay/read/sorted_keys.h"
#include "state/names.h"
#include "tools/cli/render/phrases.h"
#include "tools/cli/render/table.h"
#include "tools/json/write/writer.h"

namespace epochal::cli {
namespace {

using state::Partition;
using std::to_string;

constexpr size_t kIndent = 2;

std::string Title(std::string_view kind, std::string_view name) {
  return Styled(fmt::format("{} {}", kind, Printable(name)), Style::kBold);
}

std::string SourcesText(const std::vector<state::Source>& sources) {
  constexpr size_t kShown = 2;
  if (sources.empty()) return "unknown";
  std::string text;
  for (const state::Source& source : std::span(sources).first(std::min(kShown, sources.size()))) {
    text += fmt::format("{}{} ({})", text.empty() ? "" : ", ", source.table.text(),
                        source.partition.empty() ? "none" : source.partition.text());
  }
  return sources.size() <= kShown ? text
                                  : fmt::format("{} and {} more", text, sources.size() - kShown);
}

void PrintAttributes(const state::AttributeMap& attributes, Output& out) {
  if (!attributes.empty()) out.Print("  attributes: {}\n", Printable(AttributesText(attributes)));
}

// The view's own invalidation is left out, since its heading gives that once.
std::string WhyNotUsable(const state::View& view, std::string_view name,
                         const state::PartitionState& partition, state::UsabilityGraph& graph) {
  const auto& cause = partition.cause;
  if (!cause.empty()) return fmt::format("index {}: {}", cause->index, cause->reason);
  return partition.epochs.dirty() || view.detail ? "" : graph.ExplainBriefly(view, name);
}

void PrintViewPartitions(const state::View& view, state::UsabilityGraph& graph, Output& out) {
  Table table(out, {"partition", ">refreshEpoch", ">latestEpoch", "state", "sources", "cause"},
              kIndent);
  for (const auto& [name, partition] : view.partitions) {
    const Epochs epochs = partition.epochs;
    const auto* pending = view.refresh ? view.refresh->pending.Find(name) : nullptr;
    const bool usable = graph.IsUsable(view, name, partition);
    std::string state = epochs.dirty() ? "dirty" : usable ? "clean, usable" : "clean, not usable";
    if (pending != nullptr) {
      state += pending->captured < epochs.latest_epoch ? ", pending, raised since" : ", pending";
    }
    table.Add({std::string(name), to_string(epochs.refresh_epoch), to_string(epochs.latest_epoch),
               state, view.base_tables.empty() ? "" : SourcesText(partition.sources),
               usable ? "" : WhyNotUsable(view, name, partition, graph)},
              usable ? Style::kPlain : Style::kNotable);
  }
}

void PrintTasks(const state::View& view, Output& out) {
  const auto time = [](std::optional<uint64_t> at) { return at ? Time(*at) : ""; };
  Table table(out,
              {"task", "status", "route", ">rebuilt", "started (UTC)", "finished (UTC)", "error"},
              kIndent);
  for (const auto& [order, task] : view.history.tasks()) {
    table.Add({task.id, std::string(NameOf(task.status)),
               std::string(task.route ? NameOf(*task.route) : ""),
               task.route ? Count(task.rebuilt_partitions) : "", time(task.started_at),
               time(task.finished_at), task.error.value_or("")});
  }
}

void PrintBaseTables(const state::View& view, Output& out) {
  if (view.base_tables.empty()) return;
  std::string list;
  for (const state::Name& table : view.base_tables) {
    list += (list.empty() ? "" : ", ") + Printable(table);
    if (state::FindName(view.excluded_tables, table) != nullptr) list += " (excluded)";
  }
  out.Print("  reads {}{}\n", list, view.sync_window ? "; within a sync window" : "");
}

void PrintView(const state::View& view, state::UsabilityGraph& graph, Output& out) {
  const replay::ViewFigures figures = replay::FiguresOf(view, graph);
  out.Print("{}: {}\n", Title("view", view.name),
            view.ivm
                ? fmt::format("{}, {} usable, {} dirty", Count(figures.partitions, "partition"),
                              Count(figures.usable()), Count(figures.dirty.size()))
                : "not incrementally maintained");
  if (view.detail) {
    out.Print("  {}\n", Styled(fmt::format("schemaChange, until a complete refresh: {}",
                                           Printable(*view.detail)),
                               Style::kBad));
  }
  if (view.refresh) {
    out.Print("  {}\n",
              Styled(fmt::format("refresh {} is running: route {}, {} pending",
                                 Printable(view.refresh->task), NameOf(view.refresh->route),
                                 Count(view.refresh->pending.size())),
                     Style::kNotable));
  }
  PrintBaseTables(view, out);
  PrintAttributes(view.attributes, out);
  PrintViewPartitions(view, graph, out);
  PrintTasks(view, out);
}

void PrintSegments(const Partition& partition, Output& out) {
  Table table(out,
              {"segment", "state", ">sequence", ">docs", ">valid", ">queryable", "offsets", ""},
              2 * kIndent);
  partition.segments.ForEach([&table](state::SegmentId /*id*/, const state::Segment& segment) {
    const SegmentInfo info = Describe(segment);
    std::string state(NameOf(info.state));
    if (info.state == SegmentState::kCommitting) state += fmt::format(" ({})", NameOf(info.next));
    table.Add({info.name, segment.outgoing ? state + ", outgoing" : state, to_string(info.sequence),
               Count(info.doc_count), Count(info.valid_doc_count), Count(info.queryable_doc_count),
               segment.is_mutable() ? fmt::format("{} to {}", info.start_offset, info.offset) : "",
               AttributesText(segment.attributes)});
  });
}

void PrintKeys(const Partition& partition, Output& out) {
  Table table(out, {"key", "segment", ">doc", ">value", ""}, 2 * kIndent);
  replay::ForEachKeyInOrder(partition, [&](state::Entry entry, state::Entry previous) {
    const KeyLocation at = Describe(partition, entry.location());
    std::string remark = at.deleted ? "deleted" : "";
    if (previous) {
      remark +=
          (at.deleted ? "; was " : "was ") + LocationText(Describe(partition, previous.location()));
    }
    table.Add({KeyText(entry.key()), at.outgoing ? at.segment + " (outgoing)" : at.segment,
               to_string(at.doc), json::Format(json::ViewOf(at.value)), remark});
  });
}

void PrintPartition(uint32_t number, const Partition& partition, bool with_keys, Output& out) {
  out.Print("  partition {}: {}, {} out of order", number, Count(partition.key_count, "key"),
            Count(partition.out_of_order));
  if (partition.reverted > 0) out.Print(", {} reverted", Count(partition.reverted));
  if (partition.inconsistent > 0) {
    out.Print(", {}", Styled(Count(partition.inconsistent) + " inconsistent", Style::kBad));
  }
  if (partition.watermark) {
    out.Print(", watermark {}",
              json::Format(schema::ValueOf(partition.type, {*partition.watermark, {}})));
  }
  if (partition.sealed_watermark && partition.sealed_watermark != partition.watermark) {
    out.Print(" (sealed {})",
              json::Format(schema::ValueOf(partition.type, {*partition.sealed_watermark, {}})));
  }
  if (partition.sealed_offset) out.Print(", sealed to offset {}", *partition.sealed_offset);
  if (partition.keeps_digest) out.Print(", digest {:016x}", partition.digest->total());
  out.Print("\n");
  PrintSegments(partition, out);
  PrintReports(partition, 2 * kIndent, out);
  if (with_keys) PrintKeys(partition, out);
}

// The type, and the settings that are not at their default.
std::string Settings(const TableConfig& config) {
  std::string text = fmt::format("{} values", NameOf(config.comparison_type));
  if (config.upsert == UpsertMode::kPartial) text += ", partial upserts";
  if (config.drop_out_of_order) text += ", drops out-of-order records";
  if (config.rewindable) text += ", rewindable";
  if (config.order_sensitive() || config.consistency != Consistency::kRestricted) {
    text += fmt::format(", {}", NameOf(config.consistency));
  }
  if (config.replication > 1) text += fmt::format(", {} replicas", config.replication);
  if (config.order_sensitive() || config.parallel != Parallel::kAllowAlways) {
    text += fmt::format(", parallel {}", NameOf(config.parallel));
  }
  if (config.metadata_ttl > 0) text += fmt::format(", metadataTtl {}", config.metadata_ttl);
  if (config.deleted_keys_ttl > 0)
    text += fmt::format(", deletedKeysTtl {}", config.deleted_keys_ttl);
  return text;
}

void PrintTable(const std::string& name, const state::Table& table, bool with_keys, Output& out) {
  const std::string failure =
      fmt::format("{}failed to offload segment {}",
                  table.health == Health::kRebuilding ? "rebuilding since it " : "",
                  Quote(table.failed_segment));
  out.Print("{}: {}, {}\n", Title("table", name),
            table.health == Health::kHealthy ? "healthy" : Styled(failure, Style::kBad),
            Settings(table.config));
  PrintAttributes(table.attributes, out);
  for (const auto& [number, partition] : table.partitions) {
    PrintPartition(number, *partition, with_keys, out);
  }
}

}  // namespace

void PrintReports(const Partition& partition, size_t indent, Output& out) {
  Table table(out, {">snapshot", "digest", ">entries", "consuming"}, indent);
  for (const auto& report : partition.reports) {
    const auto& stream = report->consuming;
    table.Add(
        {to_string(report->index),
         report->stable ? fmt::format("{:016x}", report->digest.Expand().total()) : "unstable",
         Count(report->digest.entries),
         stream ? fmt::format("{} at {}", stream->segment, stream->offset) : ""});
  }
}

void PrintState(const state::State& state, uint64_t state_hash, bool with_keys, Output& out,
                const replay::Selection& only) {
  out.Print("index {}, level {}, stateHash {:016x}\n", state.index, state.level, state_hash);
  state::UsabilityGraph graph(state);
  for (const auto& [name, view] : state.views) {
    if (only.HasView(name)) PrintView(*view, graph, out);
  }
  for (const auto& [name, table] : state.tables) {
    if (only.HasTable(name)) PrintTable(name, *table, with_keys, out);
  }
}

}  // namespace epochal::cli
