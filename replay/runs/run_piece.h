#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "base/mutex.h"
#include "replay/memory/budget.h"
#include "replay/runs/directory.h"
#include "replay/runs/index_arena.h"

namespace epochal::replay {

// A piece in a RunFile. It reads its directory when it is first used, and keeps the indexes of its
// sections as far as the budget allows.
class RunPiece final : public state::StoredPiece, private MemoryBudget::Cache {
 public:
  static const RunPiece& Of(const state::Piece& piece) {
    return static_cast<const RunPiece&>(*piece.stored);
  }

  RunPiece(std::shared_ptr<const RunFile> file, Extent directory,
           std::shared_ptr<MemoryBudget> budget);
  RunPiece(const RunPiece&) = delete;
  RunPiece& operator=(const RunPiece&) = delete;
  ~RunPiece() override;

  const std::shared_ptr<const RunFile>& file() const { return file_; }

  // The first damage that any read has met, or OK.
  absl::Status damage() const;

  // Reads the indexes that it lacks, until the budget is used up or `go_on` returns false.
  void LoadIndexes(absl::FunctionRef<bool()> go_on) const;

  RunName run() const override { return file_->name(); }
  Extent directory() const override { return extent_; }
  void Announce(Extent block) const override { file_->StartReading(block); }
  void Locate(std::span<state::PieceLookup> lookups) const override;
  bool ReadBlock(Extent block, std::string& buffer, std::string_view& entries) const override;
  void ReadBlocks(state::PositionRange range, std::string& buffer,
                  absl::FunctionRef<void(std::string_view)> visit) const override;
  uint64_t EndOfStep(uint64_t begin, uint64_t bytes) const override;
  [[noreturn]] void ThrowMalformed() const override;

 private:
  struct Sections {
    size_t memory_bytes() const {
      return directory.memory_bytes() + indexes.size() * sizeof(char*);
    }

    PieceDirectory directory;
    std::vector<std::atomic<const char*>> indexes;  // Null for one that is not cached.
    uint64_t index_room = 0;                        // What they would all take in the arena.
  };

  // Returns the value, or throws the error as a ReadFailure.
  template <typename T>
  T OrThrow(absl::StatusOr<T> result) const {
    if (!result.ok()) Throw(result.status());
    return *std::move(result);
  }
  [[noreturn]] void Throw(const absl::Status& failure) const;

  Sections& sections() const;

  // Reads a section's index into the cache, or if that has no room, into `buffer`.
  const char* LoadIndex(size_t section, std::string& buffer) const
      ABSL_SHARED_LOCKS_REQUIRED(cache_mutex_);

  // The caller shares the `cache_mutex_` of all their pieces. Returns false if the cache had no
  // room for an index.
  static bool LocateHeld(std::span<state::PieceLookup> lookups) ABSL_NO_THREAD_SAFETY_ANALYSIS;

  void DropUnlessUsed() override;

  const std::shared_ptr<const RunFile> file_;
  const Extent extent_;
  const std::shared_ptr<MemoryBudget> budget_;

  mutable SharedMutex cache_mutex_;  // Shared by all who use or add an index.
  mutable std::atomic<bool> used_ = false;
  mutable std::atomic<Sections*> sections_ = nullptr;  // Set once.

  mutable Mutex mutex_;  // Never held during I/O.
  mutable IndexArena arena_ ABSL_GUARDED_BY(mutex_);
  mutable absl::Status damage_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace epochal::replay
