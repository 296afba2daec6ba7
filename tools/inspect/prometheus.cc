#include "tools/inspect/prometheus.h"

#include <absl/strings/str_replace.h>

#include "base/text.h"

namespace epochal::inspect {
namespace {

class Exposition {
 public:
  Exposition(bool to_terminal, Output& out) : to_terminal_(to_terminal), out_(out) {}

  void Single(std::string_view name, std::string_view help, uint64_t value) {
    Head(name, help);
    out_.Print("epochal_{} {}\n", name, value);
  }

  // A sample for each entry of a map, whose key is the label's value.
  template <typename Map, typename Read>
  void Family(std::string_view name, std::string_view help, std::string_view label, const Map& map,
              const Read& read) {
    Head(name, help);
    for (const auto& [key, figures] : map) {
      const std::string escaped =
          absl::StrReplaceAll(key, {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}});
      out_.Print("epochal_{}{{{}=\"{}\"}} {}\n", name, label,
                 to_terminal_ ? Printable(escaped) : escaped,
                 static_cast<uint64_t>(std::invoke(read, figures)));
    }
  }

 private:
  void Head(std::string_view name, std::string_view help) {
    out_.Print("# HELP epochal_{0} {1}\n# TYPE epochal_{0} {2}\n", name, help,
               name.ends_with("_total") ? "counter" : "gauge");
  }

  const bool to_terminal_;
  Output& out_;
};

}  // namespace

void WriteMetrics(const Overview& overview, bool to_terminal, Output& out) {
  Exposition metrics(to_terminal, out);
  metrics.Single("level", "The store's level.", overview.level);
  metrics.Single("index", "The index of the last operation.", overview.index);
  metrics.Single("earliest_index", "Where the history starts.", overview.earliest_index);
  metrics.Single("image_index", "Where a restart's replay starts.", overview.image_index);

  if (overview.etcd)
    metrics.Single("has_writer", "1 while a writer holds its lease on etcd.",
                   overview.etcd->writer ? 1 : 0);

  using Sizes = std::pair<uint64_t, uint64_t>;
  std::map<std::string, Sizes> kinds = {{"image", {}}, {"journal", {}}, {"other", {}}};
  for (const StoredFile& file : overview.files) {
    Sizes& sizes = kinds[std::string(file.kind)];
    sizes = {sizes.first + 1, sizes.second + file.bytes};
  }
  metrics.Family("files", "The store's files.", "kind", kinds, &Sizes::first);
  metrics.Family("file_bytes", "Their size.", "kind", kinds, &Sizes::second);

  const auto of_views = [&](std::string_view name, std::string_view help, const auto& read) {
    metrics.Family(name, help, "mv", overview.views, read);
  };
  of_views("mv_partitions", "The view's partitions.", &ViewFigures::partitions);
  of_views("mv_dirty_partitions", "Those that must be rebuilt.",
           [](const ViewFigures& view) { return view.dirty.size(); });
  of_views("mv_unusable_partitions", "Those that are dirty, invalid, or built on such.",
           [](const ViewFigures& view) { return view.unusable.size(); });
  of_views("mv_invalidated", "1 while the view awaits a complete refresh.",
           [](const ViewFigures& view) { return view.state != ViewState::kNormal; });
  of_views("mv_refreshing", "1 while a refresh runs.", &ViewFigures::refreshing);

  const auto of_tables = [&](std::string_view name, std::string_view help, const auto& read) {
    metrics.Family(name, help, "table", overview.tables, read);
  };
  of_tables("table_failed", "1 from an offload failure until the rebuild is confirmed.",
            [](const TableFigures& table) { return table.health != Health::kHealthy; });
  of_tables("table_partitions", "The table's partitions.", &TableFigures::partitions);
  of_tables("table_segments", "Its segments.", &TableFigures::segments);
  of_tables("table_keys", "Its keys, with the tombstones.", &TableFigures::keys);
  of_tables("table_out_of_order_total", "Records that lost to a higher value.",
            &TableFigures::out_of_order);
  of_tables("table_reverted_total", "Keys that went back to a previous row.",
            &TableFigures::reverted);
  of_tables("table_inconsistent_total", "Events after which replicas may have diverged.",
            &TableFigures::inconsistent);
}

}  // namespace epochal::inspect
