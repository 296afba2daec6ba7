// What reads return. These are copies: later commits do not change them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "epochal/operations.h"

namespace epochal {

// The operation that last raised a partition.
struct Cause {
  uint64_t index = 0;
  std::string reason;
};

struct ViewPartition {
  std::string name;
  Epochs epochs;
  Sources sources;
  std::optional<Cause> cause;  // Set while it is dirty, unless the raw channel set its epochs.
  bool usable = false;         // See Usability.
};

// Whether a view's partition may answer queries once it has caught up, and if not, why. It is
// usable if it is clean, its view is valid, and the same holds for all that it reads in other
// views.
struct Usability {
  enum class Obstacle : uint16_t {
    kNone,
    kDirty,        // A partition awaits its rebuild.
    kInvalidView,  // A view awaits a complete refresh.
    kMissing,      // A partition is read, and its view no longer has it.
  };
  struct Link {
    std::string view;
    std::string partition;  // Empty for a base view as a whole.

    bool operator==(const Link&) const = default;
    std::string ToString() const;
  };

  Obstacle obstacle = Obstacle::kNone;
  // From the partition that was asked about down to the obstacle: each link reads the next. Empty
  // if it is usable.
  std::vector<Link> chain;
  std::string reason;  // The cause of a dirty partition, or the detail of an invalid view, if any.

  bool usable() const { return obstacle == Obstacle::kNone; }

  // One line for people. It leaves out the middle of a long chain.
  std::string ToString() const;
};

struct TaskInfo : Task {
  std::optional<Route> route;  // Nothing for a task that AddTask recorded.
  uint64_t rebuilt_partitions = 0;
};

struct RefreshInfo {
  std::string task;
  Route route = Route::kIncremental;
  std::optional<uint64_t> started_at;
  uint64_t rebuilt_partitions = 0;  // So far.
  Names pending;
};

enum class ViewState : uint16_t { kNormal, kSchemaChange };

struct ViewInfo {
  bool ivm = true;
  uint64_t task_history = 0;
  std::vector<ViewPartition> partitions;  // By name.
  std::vector<TaskInfo> tasks;            // Oldest first.
  ViewState state = ViewState::kNormal;
  std::optional<std::string> detail;  // While the view is invalid, why it was last invalidated.
  Names base_tables;
  Names excluded_tables;
  bool sync_window = false;
  std::optional<RefreshInfo> refresh;
  Attributes attributes;
};

// See CreateTable.
struct TableConfig {
  ComparisonType comparison_type = ComparisonType::kLong;
  bool snapshot_metadata = true;
  UpsertMode upsert = UpsertMode::kFull;
  bool drop_out_of_order = false;
  bool rewindable = false;
  Consistency consistency = Consistency::kRestricted;
  uint64_t replication = 1;
  Parallel parallel = Parallel::kAllowAlways;
  uint64_t metadata_ttl = 0;
  uint64_t deleted_keys_ttl = 0;

  bool order_sensitive() const { return upsert == UpsertMode::kPartial || drop_out_of_order; }
  bool keeps_previous() const { return order_sensitive() || rewindable; }
};

enum class Health : uint16_t { kHealthy, kFailed, kRebuilding };

struct TableInfo : TableConfig {
  Health health = Health::kHealthy;
  std::optional<std::string> failed_segment;
  std::vector<uint32_t> partitions;  // Ascending.
  Attributes attributes;
};

enum class SegmentState : uint16_t { kSealed, kConsuming, kCommitting, kLoading };

struct SegmentInfo {
  std::string name;
  SegmentState state = SegmentState::kSealed;
  uint64_t sequence = 0;
  uint32_t doc_count = 0;
  uint32_t valid_doc_count = 0;
  uint32_t queryable_doc_count = 0;  // The valid docs that are not tombstones.
  uint64_t start_offset = 0;         // Both offsets are 0 unless it is consuming or committing.
  uint64_t offset = 0;
  Next next = Next::kBuild;  // Meaningful only while the segment is committing.
  Attributes attributes;
};

struct PartitionInfo {
  uint64_t key_count = 0;  // Includes the tombstones.
  std::optional<Value> watermark;
  uint64_t out_of_order = 0;
  std::vector<SegmentInfo> segments;  // By name.
  std::vector<Report> reports;        // Oldest first.
  uint64_t reverted = 0;
  uint64_t inconsistent = 0;            // Alert on this: replicas may have diverged.
  std::optional<SegmentInfo> outgoing;  // The copy that the loading segment replaces.
  // From level 4: how far the sealed segments reach in the stream, and their highest value.
  std::optional<uint64_t> sealed_offset;
  std::optional<Value> sealed_watermark;
  // Where a host goes on reading the stream: at the consuming segment's offset, or else at the
  // greatest of `sealed_offset` and the committing segments' offsets.
  std::optional<uint64_t> resume_offset;
};

}  // namespace epochal
