// A store in figures.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "epochal/metrics.h"
#include "replay/directory/layout.h"
#include "state/mv/usability.h"

namespace epochal::replay {

struct ViewFigures {
  uint64_t partitions = 0;
  std::vector<std::string> dirty;
  ViewState state = ViewState::kNormal;
  bool refreshing = false;
  std::vector<std::string> unusable{};  // The dirty ones too.
  // Why the first clean partition is not usable, if the obstacle is in a view beneath this one.
  std::optional<std::string> obstacle{};

  uint64_t usable() const { return partitions - unusable.size(); }
};

struct TableFigures {
  Health health = Health::kHealthy;
  std::string failed_segment;
  // The figures below are totals for the whole table.
  uint64_t partitions = 0;
  uint64_t segments = 0;
  uint64_t keys = 0;
  uint64_t out_of_order = 0;
  uint64_t reverted = 0;
  uint64_t inconsistent = 0;
};

struct StoredFile {
  std::string path;  // Relative to the store's directory.
  std::string kind;  // "journal", "image", "run" or "other".
  uint64_t bytes = 0;
};

// What only the process that has a store open can tell.
struct LiveFigures {
  absl::Status health;
  Metrics metrics;
};

struct Overview {
  int level = 0;
  uint64_t index = 0;
  uint64_t earliest_index = 0;
  uint64_t image_index = 0;  // Where a restart's replay starts.
  std::optional<journal::OnEtcd> etcd{};
  std::vector<StoredFile> files{};
  std::map<std::string, ViewFigures> views{};
  std::map<std::string, TableFigures> tables{};
  std::optional<LiveFigures> live{};
};

ViewFigures FiguresOf(const state::View& view, state::UsabilityGraph& graph);
TableFigures FiguresOf(const state::Table& table);

// Sorted by path. It leaves out the lock and the socket.
absl::StatusOr<std::vector<StoredFile>> FilesIn(const Disk& disk, const std::string& directory);

absl::StatusOr<Overview> OverviewOf(state::State state, const Survey& survey, uint64_t image_index);

}  // namespace epochal::replay
