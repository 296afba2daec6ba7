// What can be asked of a store.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "epochal/values.h"

namespace epochal {

namespace replay {
class Engine;
enum class Seen;
}  // namespace replay

// The reads of a Store, which show only what is durable, and of its ProvisionalStore, which show
// all that is applied. Any thread may call. An unknown name is Error::kNotFound.
//
// A read waits only for the commits to what it reads: one partition, one table's own settings, or
// the views.
class Reads {
 public:
  Reads(const Reads&) = delete;
  Reads& operator=(const Reads&) = delete;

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

  // Docs are listed in ascending order. The queryable docs are the valid ones without tombstones.
  absl::StatusOr<std::vector<uint32_t>> GetValidDocs(std::string_view table, uint32_t partition,
                                                     std::string_view segment) const;
  absl::StatusOr<std::vector<uint32_t>> GetQueryableDocs(std::string_view table, uint32_t partition,
                                                         std::string_view segment) const;

  // The docs that a reload must supply: the valid ones, and those that previous locations point to.
  absl::StatusOr<std::vector<uint32_t>> GetDocsToReload(std::string_view table, uint32_t partition,
                                                        std::string_view segment) const;

  // Error::kRefused for a table without `snapshot_metadata`.
  absl::StatusOr<KeyDigest> GetDigest(std::string_view table, uint32_t partition) const;

  // The hash that `epochal dump` shows. Takes a pass over all keys, while commits go on.
  absl::StatusOr<uint64_t> GetStateHash() const;

 protected:
  Reads(replay::Engine& engine, replay::Seen seen) : source_(engine), seen_(seen) {}
  ~Reads() = default;

 private:
  replay::Engine& source_;
  const replay::Seen seen_;
};

}  // namespace epochal
