// The operations on upsert tables. docs/guide/upserts.md has their rules.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>

#include "epochal/names.h"
#include "epochal/records.h"
#include "epochal/results.h"

namespace epochal {

// A table that is partial, or drops out-of-order records, is order-sensitive: what it stores
// depends on what it saw before.
enum class UpsertMode : uint16_t { kFull, kPartial };

// What an order-sensitive table does about rows that one replica consumed beyond the committed
// copy.
enum class Consistency : uint16_t {
  kRestricted,  // Refuses the forced stops that lead to such rows. From level 4, also reverts.
  kProtected,   // Reverts the keys of such rows.
  kUnsafe,      // Removes the keys of such rows, and counts that as inconsistent.
};

// Whether the next segment may consume while one is committing.
enum class Parallel : uint16_t {
  kAllowAlways,
  kAllowDuringBuildOnly,
  kAllowDuringDownloadOnly,
  kDisallowAlways,
};

// Where a committing segment's sealed copy will come from.
enum class Next : uint16_t { kBuild, kDownload };

struct CreateTable {
  using Result = Committed;
  std::string table{};
  ComparisonType comparison_type = ComparisonType::kLong;
  bool snapshot_metadata = true;  // Keep the key digest.
  // Level 3.
  UpsertMode upsert = UpsertMode::kFull;
  bool drop_out_of_order = false;  // If set, an out-of-order record takes no doc.
  bool rewindable = false;
  Consistency consistency = Consistency::kRestricted;
  uint64_t replication = 1;
  std::optional<Parallel> parallel{};  // By default never if order-sensitive, and otherwise always.
  uint64_t metadata_ttl = 0;           // Both TTLs are in the comparison value's unit. 0 is off.
  uint64_t deleted_keys_ttl = 0;
};

// From level 4, it also invalidates the views that have the table among their base tables.
struct DropTable {
  using Result = Committed;
  std::string table{};
};

// Opens the partition's consuming segment, and creates the partition if need be.
struct StartConsuming {
  using Result = Committed;
  std::string table{};
  uint32_t partition = 0;
  std::string segment{};
  std::optional<uint64_t> sequence{};  // Breaks ties. By default, above the partition's highest.
  uint64_t start_offset = 0;
  Attributes attributes{};  // Level 4.
};

// Appends to a consuming segment. With both offsets, a batch is never applied twice or skipped.
struct AddRecords {
  using Result = RecordsAdded;
  std::string table{};
  uint32_t partition = 0;
  std::string segment{};
  Records records{};
  std::optional<uint64_t> from_offset{};
  std::optional<uint64_t> end_offset{};
};

// Loads a sealed segment, and creates the partition if need be.
struct AddSegment {
  using Result = Committed;
  std::string table{};
  uint32_t partition = 0;
  std::string segment{};
  Records records{};
  std::optional<uint64_t> sequence{};
  bool more = false;  // Level 3: it stays loading, for ContinueSegment.
  // Level 4.
  std::optional<uint64_t> end_offset{};  // Where the segment ends in the stream. Not with `more`.
  // If given, these records lose a tie to a key in one of these segments, and win every other.
  std::optional<Names> yields_to{};
  Attributes attributes{};
};

// Loads a sealed copy over the segment of that name, then releases the keys left in the old copy.
struct ReplaceSegment {
  using Result = KeysReleased;
  std::string table{};
  uint32_t partition = 0;
  std::string segment{};
  Records records{};
  bool more = false;  // Level 3: it stays loading, for ContinueSegment.
  // Level 4, as in AddSegment.
  std::optional<uint64_t> end_offset{};  // By default, where the old copy had consumed to.
  std::optional<Names> yields_to{};
  Attributes attributes{};  // The new copy has exactly these, and none of the old copy's.
};

struct RemoveSegment {
  using Result = KeysReleased;
  std::string table{};
  uint32_t partition = 0;
  std::string segment{};
};

// Stores a report. The partition keeps its newest 8.
struct TakeSnapshot {
  using Result = SnapshotTaken;
  std::string table{};
  uint32_t partition = 0;
};

// Marks the table as failed: the host could not remove this segment's metadata.
struct OffloadFailure {
  using Result = Committed;
  std::string table{};
  uint32_t partition = 0;
  std::string segment{};
  std::string error{};
};

// Level 3: the lifecycle.

// Sets the members that are given.
struct AlterTable {
  using Result = Committed;
  std::string table{};
  std::optional<Consistency> consistency{};
  std::optional<uint64_t> replication{};
  std::optional<Parallel> parallel{};
  std::optional<uint64_t> metadata_ttl{};
  std::optional<uint64_t> deleted_keys_ttl{};
  std::optional<bool> snapshot_metadata{};
};

// Makes a consuming segment committing.
struct StopConsuming {
  using Result = Committed;
  std::string table{};
  uint32_t partition = 0;
  std::string segment{};
  Next next = Next::kBuild;
  bool forced = false;  // For a forced commit, or a reload of the segment.
};

// Loads the next part. It is safe to send again if its first record names its doc.
struct ContinueSegment {
  using Result = KeysReleased;
  std::string table{};
  uint32_t partition = 0;
  std::string segment{};
  Records records{};
  bool more = false;
  // Level 4, as in AddSegment.
  std::optional<uint64_t> end_offset{};
  std::optional<Names> yields_to{};
};

// Empties the consuming and committing segments, whose rows the host has lost.
struct Rewind {
  using Result = KeysReleased;
  std::string table{};
  uint32_t partition = 0;
};

// Removes the keys that the table's TTLs have expired.
struct SweepKeys {
  using Result = KeysSwept;
  std::string table{};
  uint32_t partition = 0;
  // If given, replaces the partition's watermark before the sweep.
  std::optional<std::variant<int64_t, double>> watermark{};
};

// Empties a table that is not healthy, for the host to add its segments again.
struct RebuildTable {
  using Result = Committed;
  std::string table{};
};

// Makes a rebuilding table healthy. Give exactly one of `digests` and `force`.
struct ConfirmRebuild {
  using Result = Committed;
  std::string table{};
  // The KeyDigest::total() that each partition must have.
  std::optional<std::map<uint32_t, uint64_t>> digests{};
  std::optional<std::string> force{};  // The reason to confirm without checking digests.
};

// Level 4. Forgets a partition with its segments, keys and reports.
struct DropPartition {
  using Result = Committed;
  std::string table{};
  uint32_t partition = 0;
};

}  // namespace epochal
