#pragma once

#include <map>
#include <memory>
#include <string>

#include <absl/status/statusor.h>

#include "base/mutex.h"
#include "replay/memory/slab_memory.h"
#include "replay/runs/run_file.h"

namespace epochal::replay {

// The runs that a state's pieces lie in.
using RunFiles = std::map<RunName, std::shared_ptr<const RunFile>>;
RunFiles RunsOf(const state::State& state);

// A new, empty file that is in no directory, and so goes when it is closed.
absl::StatusOr<journal::File> TemporaryFile(const MemorySettings& settings);

// Where new runs go: among a store's images, or else into temporary files. Any thread may call.
class RunFolder {
 public:
  // Makes temporary runs.
  explicit RunFolder(MemorySettings memory) : memory_(std::move(memory)) {}

  // Only the store's writer may have one of these.
  RunFolder(MemorySettings memory, journal::Disk disk, std::string directory)
      : memory_(std::move(memory)), disk_(std::move(disk)), directory_(std::move(directory)) {}

  const std::shared_ptr<MemoryBudget>& budget() const { return memory_.budget; }

  // For RunWriter.
  absl::StatusOr<std::shared_ptr<RunFile>> Create(uint64_t index);
  absl::Status MakeDurable(const RunFile& run) const;
  void Discard(const RunFile& run) const noexcept;

  // Takes in the runs of a state that was recovered from this store, but for the temporary ones.
  void Adopt(const state::State& state);

  // Whether the run is one of this folder's, which an image of its store may name.
  bool Has(const RunFile& run);

  // The runs that one of the store's images names. One that is damaged or gone names none.
  absl::StatusOr<RunSizes> RunsOfImage(uint64_t index);

  // Whether one of these is missing or cut short, and is not one that the store itself goes on
  // with.
  absl::StatusOr<bool> Lacks(const RunSizes& runs);

  // Calls `write`, which writes the image at `index` with these runs, perhaps in place of another.
  absl::Status WhileWritingImage(uint64_t index, const RunSizes& runs,
                                 absl::FunctionRef<absl::Status()> write);

  // Deletes the runs that no image names and that nothing in this process has open. Returns how
  // many bytes that freed.
  absl::StatusOr<uint64_t> DeleteUnused();

 private:
  absl::StatusOr<bool> MayHaveRuns();  // If not, no image need be read.
  absl::StatusOr<RunSizes> RunsOfImageHeld(uint64_t index)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(images_mutex_);
  absl::StatusOr<std::vector<RunName>> List() const;

  const MemorySettings memory_;
  const journal::Disk disk_;
  const std::string directory_;  // The store's. Empty for temporary runs.

  Mutex images_mutex_;  // Held while an image is read for its runs, and while runs are deleted.
  std::map<uint64_t, RunSizes> of_images_ ABSL_GUARDED_BY(images_mutex_);

  Mutex mutex_ ABSL_ACQUIRED_AFTER(images_mutex_);  // Never held during I/O.
  std::map<RunName, std::weak_ptr<const RunFile>> open_ ABSL_GUARDED_BY(mutex_);
  std::optional<bool> may_have_runs_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace epochal::replay
