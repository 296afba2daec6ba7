#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <unordered_set>

#include "base/mutex.h"
#include "replay/engine/observer.h"
#include "replay/live/live_state.h"
#include "replay/memory/slab_memory.h"

namespace epochal::replay {

// While a checkpoint's cut lives, a commit copies each page that it changes, and would wait for
// fresh memory. This watches which pages the commits are changing, and readies memory for as many.
class CopyForecast : public Observer {
 public:
  // To be called just before a cut, by one thread at a time. Leaves `reserve` empty if the state is
  // too small to need one.
  void Fill(LiveState& state, std::optional<PageReserve>& reserve);

  void Applied(const state::Prepared& operation, const state::State& after) noexcept override;

  // The same for keys that have been offered to a partition.
  bool watching() const { return watching_; }
  void Touched(const state::Partition& partition,
               std::span<const state::RecordHash> hashes) noexcept;

  // The steps of Fill. Each call of Watch forgets the pages that were counted.
  void Watch(bool on);
  size_t BusyPages();

 private:
  std::atomic<bool> watching_ = false;
  Mutex mutex_;
  std::unordered_set<const state::Page*> busy_ ABSL_GUARDED_BY(mutex_);  // Only those of full size.
};

}  // namespace epochal::replay
