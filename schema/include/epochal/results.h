// What committed operations answer.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "epochal/records.h"

namespace epochal {

// Sums up which value is current for each key of a partition, wherever its row is stored.
struct KeyDigest {
  std::array<uint64_t, 256> buckets{};
  uint64_t entries = 0;  // The keys in the buckets: all but the tombstones.

  uint64_t total() const {
    uint64_t total = 0;
    for (const uint64_t bucket : buckets) total ^= bucket;
    return total;
  }

  bool operator==(const KeyDigest&) const = default;
};

// A partition at one index, in a form that replicas can compare.
struct Report {
  struct Stream {
    std::string segment;
    uint64_t start_offset = 0;
    uint64_t offset = 0;
  };
  struct Segment {
    std::string name;
    uint32_t valid_doc_count = 0;
    uint64_t fingerprint = 0;  // A hash of the valid docs.
  };

  uint64_t index = 0;
  std::optional<Stream> consuming;
  KeyDigest digest;
  std::vector<Segment> segments;  // The sealed segments, sorted by name.
  bool stable = true;  // False if a segment was loading. The digest's buckets are then zeros.
  std::map<std::string, uint64_t> committing;  // The offset of each committing segment.
};

// A row of a key.
struct KeyLocation {
  std::string segment;
  uint32_t doc = 0;
  Value value;
  bool deleted = false;
  bool outgoing = false;  // The row is in the segment copy that a load is replacing.

  bool operator==(const KeyLocation&) const = default;
};

struct RecordOutcome {
  std::optional<uint32_t> doc;  // Nothing if the record was dropped as out of order.
  bool won = false;
  // The row that the record took its key from, which may be an earlier record of the same batch. A
  // partial upsert merges with this row.
  std::optional<KeyLocation> displaced;
};

// What an operation did to the valid docs of one copy of a segment. The lists ascend, and no doc is
// both added and removed. A copy that goes away has all its valid docs removed.
struct DocChanges {
  std::string segment;
  bool outgoing = false;  // It is the copy that a load replaces.
  std::vector<uint32_t> added;
  std::vector<uint32_t> tombstones;  // Those of `added` that are not queryable.
  std::vector<uint32_t> removed;

  bool operator==(const DocChanges&) const = default;
};

// For a host that keeps bitmaps of its own. DropPartition, DropTable and RebuildTable remove whole
// partitions, and list nothing.
struct Changes {
  std::vector<DocChanges> segments;  // By name, and an outgoing copy before its successor.
  std::optional<std::vector<RecordOutcome>> records;  // Of a load, in the order of its records.
};

struct Committed {
  uint64_t index = 0;  // The operation's place in the journal, from 1.

  // Null unless CommitOptions::changes was set. An Atomic has them in each of its `results`.
  std::shared_ptr<const Changes> changes{};
};

// Lists of names in results are sorted, and hold no repeats.

// Lists only the views that the change affected.
struct BaseChanged : Committed {
  std::map<std::string, std::vector<std::string>> raised;  // Partitions, by view.
  std::vector<std::string> invalidated;
};

// What a refresh asks for, and what it turns out to be.
enum class Route : uint16_t { kIncremental, kPartitions, kComplete };

struct RefreshPlanned : Committed {
  Route route = Route::kIncremental;
  std::vector<std::string> rebuild;   // Partitions to rebuild from base tables. Now pending.
  std::vector<std::string> catch_up;  // Partitions to catch up from the stream.
};

struct BatchCommitted : Committed {
  std::vector<std::string> published;
  std::vector<std::string> skipped;  // The named partitions that were not pending.
};

struct RefreshFinished : Committed {
  uint64_t rebuilt_partitions = 0;  // Published although the request did not ask for them.
};

struct RecordsAdded : Committed {
  uint64_t out_of_order = 0;  // The records that lost to a higher value.
  uint64_t inconsistent = 0;  // The records whose key was in a row that a download may undo.
  std::vector<RecordOutcome> records;  // In the batch's order.
};

// What became of the keys left in a segment that went away.
struct KeysReleased : Committed {
  uint64_t removed = 0;
  uint64_t reverted = 0;
  uint64_t inconsistent = 0;  // The removed keys that should have been reverted.
  bool released = true;       // False for a part of a load after which no copy went away.
};

struct KeysSwept : Committed {
  uint64_t removed = 0;
  bool loading = false;  // From level 4: a segment was loading, so nothing was swept. Sweep later.
};

struct SnapshotTaken : Committed {
  std::shared_ptr<const Report> snapshot;  // Never null.
};

struct AllCommitted;

// Any operation's result. Later releases add alternatives, so give a visitor a catch-all.
using Result =
    std::variant<Committed, RecordsAdded, KeysReleased, SnapshotTaken, BaseChanged, RefreshPlanned,
                 BatchCommitted, RefreshFinished, KeysSwept, AllCommitted>;

struct AllCommitted : Committed {
  std::vector<Result> results;  // One for each operation of the Atomic. All have its index.
};

inline uint64_t IndexOf(const Result& result) {
  return std::visit([](const Committed& committed) { return committed.index; }, result);
}

}  // namespace epochal
