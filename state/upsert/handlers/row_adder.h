#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "epochal/operations.h"
#include "schema/record_batch.h"
#include "state/state.h"
#include "state/upsert/keys/record_hashes.h"

namespace epochal::state {

// Applies an addRecords of one record as Apply does, but from its parts, and allocates nothing for
// it. It leaves the state's index to the caller. Either method may throw Damage.
class RowAdder {
 public:
  struct Added {
    bool won = false;
    std::optional<uint32_t> doc;
    const KeyLocation* displaced = nullptr;
    bool inconsistent = false;
    uint64_t lookup_work = 0;  // See WorkOfLookups.
  };

  // Locations are null for a key that is absent, and last until the next call. Find keeps in memory
  // what it reads from the runs, since an Add of the key is likely to follow.
  absl::StatusOr<const KeyLocation*> Find(Cow<Partition>& partition, std::string_view key,
                                          KeyHash hash);

  // `record` is the one in `op`, checked. The state has the operation's partition.
  absl::StatusOr<Added> Add(const AddRecords& op, schema::RecordBatch record, RecordHash hash,
                            State& state);

 private:
  const KeyLocation* FindSettled(const Partition& partition, std::string_view key, KeyHash hash);

  KeyLocation found_;
  std::vector<uint64_t> widened_;
};

}  // namespace epochal::state
