// What can be asked of a store.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "epochal/values.h"

namespace epochal {

class Snapshot;
namespace replay {
class ReadSource;
struct Internals;
}  // namespace replay

enum class DocKind {
  kValid,
  kQueryable,  // The valid docs without tombstones.
  kToReload,   // The valid docs, and those that previous locations point to.
};

// The reads of a Store, which show only what is durable, of its ProvisionalStore, which show all
// that is applied, and of a Snapshot. Any thread may call. An unknown name is Error::kNotFound.
//
// A read waits only for the commits to what it reads: one partition, one table's own settings, or
// the views.
class Reads {
 public:
  // The last operation's index, or 0 in a new store. It waits for no commit that is under way.
  absl::StatusOr<uint64_t> GetIndex() const;
  absl::StatusOr<int> GetLevel() const;

  absl::StatusOr<std::vector<std::string>> ListViews() const;
  absl::StatusOr<ViewInfo> GetView(std::string_view mv) const;
  absl::StatusOr<ViewPartition> GetViewPartition(std::string_view mv,
                                                 std::string_view partition) const;
  absl::StatusOr<Epochs> GetEpochs(std::string_view mv, std::string_view partition) const;

  // Whether the partition may answer queries once it has caught up, and if not, why. The cost is
  // that of the partitions that it reads, directly or through others.
  absl::StatusOr<Usability> GetUsability(std::string_view mv, std::string_view partition) const;

  absl::StatusOr<std::vector<std::string>> ListTables() const;
  absl::StatusOr<TableInfo> GetTable(std::string_view table) const;
  absl::StatusOr<PartitionInfo> GetPartition(std::string_view table, uint32_t partition) const;

  // Returns nullopt if the partition lacks the key. A tombstone is found, with `deleted` set.
  absl::StatusOr<std::optional<KeyLocation>> FindKey(std::string_view table, uint32_t partition,
                                                     std::string_view key) const;

  // FindKey for each key, all at one index. It overlaps their waits for memory, as a commit does.
  absl::StatusOr<std::vector<std::optional<KeyLocation>>> FindKeys(
      std::string_view table, uint32_t partition, std::span<const std::string_view> keys) const;

  // Docs are listed in ascending order.
  absl::StatusOr<std::vector<uint32_t>> GetValidDocs(std::string_view table, uint32_t partition,
                                                     std::string_view segment) const;
  absl::StatusOr<std::vector<uint32_t>> GetQueryableDocs(std::string_view table, uint32_t partition,
                                                         std::string_view segment) const;

  // The docs that a reload must supply.
  absl::StatusOr<std::vector<uint32_t>> GetDocsToReload(std::string_view table, uint32_t partition,
                                                        std::string_view segment) const;

  // Any of those as a Roaring bitmap, in its portable format.
  absl::StatusOr<std::string> GetRoaring(std::string_view table, uint32_t partition,
                                         std::string_view segment,
                                         DocKind kind = DocKind::kValid) const;

  // Error::kRefused for a table without `snapshot_metadata`.
  absl::StatusOr<KeyDigest> GetDigest(std::string_view table, uint32_t partition) const;

  // The hash that `epochal dump` shows. Passes over the keys in memory, while commits go on.
  absl::StatusOr<uint64_t> GetStateHash() const;

  // The whole state as it is now. It copies no key, and commits go on.
  absl::StatusOr<Snapshot> GetSnapshot() const;

 protected:
  explicit Reads(std::shared_ptr<replay::ReadSource> source) : source_(std::move(source)) {}
  Reads(const Reads&) = default;
  Reads& operator=(const Reads&) = default;
  ~Reads() = default;

 private:
  friend struct replay::Internals;

  std::shared_ptr<replay::ReadSource> source_;
};

}  // namespace epochal
