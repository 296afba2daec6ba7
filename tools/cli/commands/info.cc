#include <unistd.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/errors.h"
#include "base/text.h"
#include "tools/cli/command.h"
#include "tools/cli/render/table.h"
#include "tools/cli/stores.h"
#include "tools/inspect/prometheus.h"
#include "tools/json/names.h"
#include "tools/json/write/writer.h"

namespace epochal::cli {
namespace {

using inspect::Overview;
using json::NameOf;

std::string FirstOf(const std::vector<std::string>& names) {
  constexpr size_t kShown = 3;
  const auto shown = std::span(names).first(std::min(names.size(), kShown));
  return fmt::format("{}{}", fmt::join(shown, ", "), names.size() > kShown ? ", …" : "");
}

void PrintFiles(const Overview& overview, Output& out) {
  Table table(out, {"file", ">size"});
  uint64_t total = 0;
  for (const inspect::StoredFile& file : overview.files) {
    table.Add({file.path, Bytes(file.bytes)});
    total += file.bytes;
  }
  table.Add({"in all", Bytes(total)});
}

void PrintViews(const Overview& overview, Output& out) {
  Table table(out, {"view", "state", ">partitions", ">usable", ">dirty", ""});
  for (const auto& [name, view] : overview.views) {
    std::string remark = FirstOf(view.dirty);
    if (view.obstacle) remark += (remark.empty() ? "" : "; ") + *view.obstacle;
    table.Add({name, std::string(NameOf(view.state)) + (view.refreshing ? ", refreshing" : ""),
               Count(view.partitions), Count(view.usable()), Count(view.dirty.size()), remark},
              view.unusable.empty() && view.state == ViewState::kNormal ? Style::kPlain
                                                                        : Style::kNotable);
  }
}

void PrintTables(const Overview& overview, Output& out) {
  Table rows(out, {"table", "health", ">partitions", ">segments", ">keys", ">outOfOrder",
                   ">reverted", ">inconsistent", "failed segment"});
  for (const auto& [name, table] : overview.tables) {
    rows.Add(
        {name, std::string(NameOf(table.health)), Count(table.partitions), Count(table.segments),
         Count(table.keys), Count(table.out_of_order), Count(table.reverted),
         Count(table.inconsistent), table.failed_segment},
        table.health == Health::kHealthy && table.inconsistent == 0 ? Style::kPlain : Style::kBad);
  }
}

void Print(const Overview& overview, Output& out) {
  out.Print("level {}, index {}; the history starts at index {}, and a restart replays {}\n\n",
            overview.level, overview.index, overview.earliest_index,
            Count(overview.index - overview.image_index, "operation"));
  if (const auto advice = state::UpgradeAdvice(overview.level)) {
    out.Print("{}\n\n", Styled(*advice, Style::kNotable));
  }
  if (overview.etcd) {
    out.Print("the journal is on etcd under {}, and its writer is {}\n\n",
              Printable(overview.etcd->prefix), Printable(overview.etcd->writer.value_or("none")));
  }
  PrintFiles(overview, out);
  if (!overview.views.empty()) out.Print("\n");
  PrintViews(overview, out);
  if (!overview.tables.empty()) out.Print("\n");
  PrintTables(overview, out);
}

void Write(const Overview& overview, json::Writer& out) {
  out.Name("level").Number(overview.level);
  out.Name("newestLevel").Number(kNewestLevel);
  out.Name("index").Number(overview.index);
  out.Name("earliestIndex").Number(overview.earliest_index);
  out.Name("imageIndex").Number(overview.image_index);
  out.Name("etcd").Maybe(overview.etcd, [&out](const inspect::EtcdFigures& etcd) {
    out.Name("prefix").Text(etcd.prefix);
    out.Name("writer").TextOrNull(etcd.writer);
  });
  out.Name("files").Array([&] {
    for (const inspect::StoredFile& file : overview.files) {
      out.Object([&] {
        out.Name("path").Text(file.path);
        out.Name("kind").Text(file.kind);
        out.Name("bytes").Number(file.bytes);
      });
    }
  });
  out.Name("mvs").Map(overview.views, [&out](const inspect::ViewFigures& view) {
    out.Name("state").Text(NameOf(view.state));
    out.Name("refreshing").Bool(view.refreshing);
    out.Name("partitionCount").Number(view.partitions);
    out.Name("dirty").Texts(view.dirty);
    out.Name("unusable").Texts(view.unusable);
  });
  out.Name("tables").Map(overview.tables, [&out](const inspect::TableFigures& table) {
    out.Name("health").Text(NameOf(table.health));
    out.Name("failedSegment").TextOrNullIfEmpty(table.failed_segment);
    out.Name("partitionCount").Number(table.partitions);
    out.Name("segmentCount").Number(table.segments);
    out.Name("keyCount").Number(table.keys);
    out.Name("outOfOrder").Number(table.out_of_order);
    out.Name("reverted").Number(table.reverted);
    out.Name("inconsistent").Number(table.inconsistent);
  });
}

class Info : public Command {
 public:
  Usage Describe() override {
    return {"info",
            "Sum up a store: its files, unusable partitions, failed tables and counters",
            "epochal info meta --prometheus",
            {StoreArgument(),
             {"--prometheus", &prometheus_, "Print metrics in Prometheus's text format"},
             JsonFlag()}};
  }

  absl::StatusOr<Exit> Run(Output& out) override {
    if (json() && prometheus_)
      return Fail(Error::kInvalid, "give --json or --prometheus, not both");
    ASSIGN_OR_RETURN(const replay::Recovery recovery, RecoverToRead(path(), /*from_start=*/false));
    ASSIGN_OR_RETURN(const Overview overview, inspect::OverviewOf(recovery));
    if (prometheus_) {
      inspect::WriteMetrics(overview, isatty(STDOUT_FILENO) != 0, out);
    } else if (json()) {
      json::Writer writer(out);
      writer.Line([&] { Write(overview, writer); });
    } else {
      Print(overview, out);
    }
    return Exit::kDone;
  }

 private:
  bool prometheus_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeInfo() { return std::make_unique<Info>(); }

}  // namespace epochal::cli
