#include "tools/inspect/overview.h"

#include <algorithm>
#include <filesystem>

#include "base/errors.h"
#include "journal/etcd/listing.h"
#include "journal/io/directory_lock.h"

namespace epochal::inspect {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<std::vector<StoredFile>> FilesIn(const std::string& directory) {
  std::vector<StoredFile> files;
  std::error_code error;
  for (fs::recursive_directory_iterator
           at(directory, fs::directory_options::skip_permission_denied, error),
       end;
       !error && at != end; at.increment(error)) {
    std::error_code gone;  // Set for a folder, or for a file that a writer has just trimmed.
    const uint64_t bytes = at->file_size(gone);
    if (gone || at->path().filename() == journal::DirectoryLock::kFileName) continue;
    const fs::path type = at->path().extension();
    files.push_back({at->path().lexically_relative(directory),
                     type == ".log"     ? "journal"
                     : type == ".image" ? "image"
                                        : "other",
                     bytes});
  }
  if (error) return journal::IoError("list", directory, error.value());
  std::sort(files.begin(), files.end(),
            [](const auto& a, const auto& b) { return a.path < b.path; });
  return files;
}

}  // namespace

ViewFigures FiguresOf(const state::View& view, state::UsabilityGraph& graph) {
  ViewFigures figures{view.partitions.size(), {}, view.state(), view.refresh.has_value()};
  for (const auto& [name, partition] : view.partitions) {
    if (graph.IsUsable(view, name, partition)) continue;
    figures.unusable.emplace_back(name.text());
    if (partition.epochs.dirty()) {
      figures.dirty.emplace_back(name.text());
    } else if (!view.detail && !figures.obstacle) {
      figures.obstacle = graph.ExplainBriefly(view, name);
    }
  }
  return figures;
}

TableFigures FiguresOf(const state::Table& table) {
  TableFigures figures{table.health, table.failed_segment, table.partitions.size()};
  for (const auto& [number, partition] : table.partitions) {
    figures.segments += partition->segments.size();
    figures.keys += partition->keys.size();
    figures.out_of_order += partition->out_of_order;
    figures.reverted += partition->reverted;
    figures.inconsistent += partition->inconsistent;
  }
  return figures;
}

absl::StatusOr<Overview> OverviewOf(const replay::Recovery& recovery) {
  const state::State& state = recovery.state;
  Overview overview{state.level, state.index, recovery.survey.earliest_index(),
                    recovery.image.value_or(0)};
  ASSIGN_OR_RETURN(overview.files, FilesIn(recovery.survey.directory));
  if (const auto* on_etcd =
          dynamic_cast<const journal::etcd::Listing*>(recovery.survey.journal.get())) {
    overview.etcd = {on_etcd->keys().prefix(), on_etcd->meta().writer};
  }
  state::UsabilityGraph graph(state);
  for (const auto& [name, view] : state.views) overview.views[name] = FiguresOf(*view, graph);
  for (const auto& [name, table] : state.tables) overview.tables[name] = FiguresOf(*table);
  return overview;
}

}  // namespace epochal::inspect
