#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "base/worker.h"
#include "replay/checkpoint/image_policy.h"
#include "replay/engine/background.h"
#include "replay/upkeep/flush.h"
#include "replay/upkeep/merger.h"

namespace epochal::replay {

// Keeps the keys of an open store within the budget, and its runs few: it flushes, merges, warms up
// and deletes. It does nothing while the store is below level 4. Any thread may call.
class Upkeep {
 public:
  struct Parts {
    LiveState& state;
    Sequencer& sequencer;
    ImagePolicy& images;
    Background& background;
    journal::StopSignal& stop;
  };

  struct Settings {
    // Without threads, nothing is warmed up, and merges wait until a flush or a checkpoint needs
    // them.
    bool threads = true;
    MergePlanner planner{};
  };

  // `opened` is the state that the store starts with.
  Upkeep(const Parts& parts, std::shared_ptr<RunFolder> folder, const state::State& opened,
         const Settings& settings);
  Upkeep(const Upkeep&) = delete;
  Upkeep& operator=(const Upkeep&) = delete;
  ~Upkeep() { Stop(); }

  RunFolder& folder() { return *folder_; }
  const std::shared_ptr<SlabMemory>& memory() const { return memory_; }
  MemoryAccount& account() { return memory_->account(); }
  bool applies() const { return parts_.sequencer.level() >= 4; }

  // To be called before records are applied, under no lock. It waits while the budget is exceeded,
  // and fails if a flush that would mend that does.
  absl::Status MakeRoom() {
    if (!applies() || (account().joined() && !folder_->budget()->IsTight()))
      return absl::OkStatus();
    return Relieve();
  }

  // Held from the start of a flush to its end.
  Mutex& flush_mutex() ABSL_LOCK_RETURNED(flush_mutex_) { return flush_mutex_; }

  // The two ends of a checkpoint's flush. Begin leaves `flush` empty if the keys stay in the image.
  // In between, the caller gives it every partition. `cut` is the state from that moment.
  absl::Status BeginCheckpoint(std::optional<Flush>& flush)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(flush_mutex_);
  absl::Status EndCheckpoint(Flush& flush, state::State& cut)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(flush_mutex_);

  // Whether the next checkpoint would have runs.
  bool WantsRuns() {
    return applies() && KeySurvey::Of(partitions_, *folder_->budget()).wants_runs;
  }

  // Takes the steps of merging that are due and read at most this much, and all that are urgent.
  absl::Status Merge(uint64_t most_bytes);

  uint64_t merges() const { return merges_; }  // How many steps have been taken.
  uint64_t DueMergeBytes();                    // What the next will read, or 0 if none is due.

  // Ends the work in the background. A merge that is under way is given up.
  void Stop();

 private:
  absl::Status Relieve();
  absl::Status Spill();
  absl::Status WriteRun(Flush& flush);
  absl::StatusOr<bool> MergeStep(uint64_t most_bytes, bool in_background);
  std::optional<MergePlan> DueMerge();
  void StartThreads();
  void Tend();

  const Parts parts_;
  const std::shared_ptr<RunFolder> folder_;
  const std::shared_ptr<SlabMemory> memory_;
  const bool threads_;
  LivePartitions partitions_;
  const MergePlanner planner_;

  Mutex flush_mutex_;
  FairLock merge_lock_;  // Held for one step. It comes after `flush_mutex_`.
  Merger merger_ ABSL_GUARDED_BY(merge_lock_);
  std::atomic<uint64_t> merges_ = 0;
  std::atomic<bool> stopping_ = false;
  bool tended_ = false;  // For the tender alone.

  Mutex threads_mutex_;  // Never held during I/O.
  std::atomic<bool> started_ = false;
  std::optional<Worker> spiller_;  // Both are set once, before `started_`.
  std::optional<Worker> tender_;
};

}  // namespace epochal::replay
