#include "base/errors.h"
#include "base/text.h"
#include "tools/cli/command.h"
#include "tools/cli/render/state_text.h"
#include "tools/cli/render/terminal.h"
#include "tools/cli/sources.h"
#include "tools/inspect/report_set.h"

namespace epochal::cli {
namespace {

class Snapshots : public Command {
 public:
  Usage Describe() override {
    return {"snapshots",
            "Show a table's stored reports; with --json, as `diff` reads them",
            "epochal snapshots meta --table orders --json >orders.json",
            {StoreOrImageArgument(),
             {"--table", &table_, "The table", "NAME"},
             remote_.CacheOption(),
             remote_.WholeFlag(),
             JsonFlag()}};
  }

  absl::StatusOr<Exit> Run(Output& out) override {
    ASSIGN_OR_RETURN(const Snapshot snapshot,
                     Load(path(), {.only = {.table = table_}, .remote = remote_}));
    ASSIGN_OR_RETURN(const state::Table* table, state::FindTable(StateOf(snapshot), table_));
    if (json()) {
      json::Writer writer(out);
      inspect::WriteReportSet(replay::ReportsOf(table_, *table, snapshot.index()), writer);
      return Exit::kDone;
    }
    out.Print("{} at index {}\n", Styled("table " + Printable(table_), Style::kBold),
              snapshot.index());
    for (const auto& [number, partition] : table->partitions) {
      out.Print("  partition {}: {}\n", number, Count(partition->reports.size(), "report"));
      PrintReports(*partition, 4, out);
    }
    return Exit::kDone;
  }

 private:
  std::string table_;
  RemoteFlags remote_;
};

}  // namespace

std::unique_ptr<Command> MakeSnapshots() { return std::make_unique<Snapshots>(); }

}  // namespace epochal::cli
