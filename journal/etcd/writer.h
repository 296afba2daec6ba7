// The writes to a journal in etcd. Listing::Continue gives the Appender that is made of them.
#pragma once

#include <cstdint>

#include "journal/etcd/term.h"

namespace epochal::journal::etcd {

// Appends one frame after the position `head`, exactly once or not at all, and returns its end. The
// error is kAborted if the frame is known not to be stored.
absl::StatusOr<Position> AppendFrame(const Term& term, StoreId store, Position head,
                                     FrameBuilder& frame, int64_t time);

// Adds to what is known of a checkpoint. Fails with kDataLoss if another hash is there already.
absl::Status RecordCheckpoint(const Term& term, uint64_t index, Checkpoint checkpoint);

// Fails with kFailedPrecondition unless the checkpoint at that index has a bundle.
absl::Status TrimTo(const Term& term, uint64_t index);

}  // namespace epochal::journal::etcd
