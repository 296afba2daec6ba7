#pragma once

#include <cstdint>

#include "epochal/latency.h"

namespace epochal {

// An open store in figures. Latencies and counts start when it is opened.
struct Metrics {
  int level = 0;
  uint64_t applied_index = 0;  // Includes the provisional commits.
  uint64_t durable_index = 0;
  uint64_t image_index = 0;  // Where a restart's replay would start.

  // For each call that committed durably: the wait for locks, the work, and the wait for the sync.
  Latency commits;
  Latency syncs;              // Writing one frame of the journal, and making it durable.
  uint64_t queued_bytes = 0;  // Waiting for that. See Options::max_queued_bytes.

  Latency checkpoints;  // Those that succeeded.
  uint64_t failed_checkpoints = 0;

  // Memory. A store that has stopped gives zeros.
  uint64_t key_bytes = 0;     // Includes most copies that a checkpoint or a Snapshot causes.
  uint64_t mapped_bytes = 0;  // Keys that are mapped from an image of format 1.
  uint64_t doc_bytes = 0;     // The bitmaps of valid docs.

  // The memory budget, and what all stores of the process have taken of it. Zeros below level 4.
  uint64_t budget_bytes = 0;
  uint64_t budget_used_bytes = 0;

  // The local disk.
  uint64_t journal_bytes = 0;
  uint64_t image_bytes = 0;
  uint64_t run_bytes = 0;
  uint64_t merge_due_bytes = 0;  // What the next step of merging reads, or 0 if none is due.
};

}  // namespace epochal
