// The writes to a journal in etcd. Listing::Continue gives the Appender built on them.
#pragma once

#include <cstdint>

#include "journal/etcd/term.h"

namespace epochal::journal::etcd {

// Appends one frame after the position `head`, exactly once or not at all, and returns its end. The
// error is kAborted if the frame is known not to be stored.
absl::StatusOr<Position> AppendFrame(const Term& term, StoreId store, Position head,
                                     FrameBuilder& frame, int64_t time);

// Merges `checkpoint` into the stored one. Fails with kDataLoss if their state hashes differ.
absl::Status RecordCheckpoint(const Term& term, uint64_t index, Checkpoint checkpoint);

// Fails with kFailedPrecondition unless the checkpoint at that index has a bundle.
absl::Status TrimTo(const Term& term, uint64_t index);

}  // namespace epochal::journal::etcd
