// Applies a journal's operations to a state.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <thread>
#include <vector>

#include <absl/status/status.h>

#include "base/mutex.h"
#include "epochal/options.h"
#include "journal/journal.h"
#include "replay/memory/slab_memory.h"
#include "replay/recovery/merged_rows.h"
#include "state/apply.h"

namespace epochal::replay {

class Spiller;

struct ReplayCounts {
  uint64_t operations = 0;
  uint64_t records = 0;
  uint64_t work = 0;  // See state::Apply.
};

// Called with each journaled operation.
using Visitor = std::function<void(const journal::Record&, const schema::Checked&)>;

// A second thread reads, checks and hashes operations ahead, so the caller's thread only applies. A
// state at level 4 stays within its memory's budget.
class Replayer {
 public:
  static constexpr uint64_t kToTheEnd = UINT64_MAX;

  // `state` is at the index where `range` starts. It and `journal` must outlive the replayer.
  Replayer(const journal::Journal& journal, const journal::Range& range, state::State& state,
           Progress progress = {});
  Replayer(const Replayer&) = delete;
  Replayer& operator=(const Replayer&) = delete;
  ~Replayer();

  // Applies operations until the state is at `index` or the journal ends, and calls `visit` after
  // each of their steps. After an error in the journal, the state is at the last index before the
  // error.
  absl::Status RunTo(uint64_t index, const Visitor& visit = {});

  const ReplayCounts& counts() const { return counts_; }

  // Ends the replay. The cursor may be ahead of the state, unless RunTo reached the journal's end.
  const journal::Cursor& Finish();

 private:
  struct Batch {
    journal::Chunk chunk;
    size_t size = 0;                        // How many of the chunk's records are ready.
    std::vector<state::Prepared> prepared;  // For those that are no compact rows, and some spare.
    std::map<uint64_t, MergedRows> merged;  // By the index of the first.
    size_t bytes = 0;  // Memory held, including what is kept from earlier uses.
    bool last = false;
    absl::Status status;  // In the last batch, the error that ended the reading, if any.
  };

  absl::Status ApplyOne(const Batch& batch, const Visitor& visit);
  absl::StatusOr<bool> ApplyMerged(const Batch& batch, uint64_t up_to);
  void ReadAhead();
  absl::Status Fill(Batch& batch);
  Batch& CurrentBatch();
  void ReleaseBatch(Batch& batch);

  const std::unique_ptr<journal::Cursor> reader_;
  state::State& state_;
  const uint64_t key_seed_;
  const std::shared_ptr<SlabMemory> slabs_;
  const std::unique_ptr<Spiller> spiller_;
  const uint64_t goal_;
  const Progress progress_;
  ReplayCounts counts_;
  size_t applied_in_batch_ = 0;
  size_t prepared_in_batch_ = 0;  // How many of those were in `prepared`.

  // The batches from released_ up to filled_ belong to the caller's thread, and the rest to
  // thread_.
  std::array<Batch, 8> ring_;

  Mutex mutex_;
  CondVar changed_;
  uint64_t filled_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t released_ ABSL_GUARDED_BY(mutex_) = 0;
  // The memory of the batches that are filled and not yet released.
  size_t bytes_ahead_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace epochal::replay
