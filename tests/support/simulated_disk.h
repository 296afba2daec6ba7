// A file system over a DiskState, on which the real store runs.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/mutex.h"
#include "journal/io/file_system.h"
#include "replay/directory/scratch.h"
#include "replay/engine/engine.h"
#include "tests/support/disk_state.h"
#include "tests/support/simulated_timers.h"

namespace epochal::test {

// One call to the file system, before it takes effect.
struct Step {
  std::string_view call;  // The method's name.
  std::string path;
  bool changes = false;  // What a power cut could leave.
  bool takes_space = false;

  std::string Name() const;  // Without the random part of a file's name.
};

// LMDB takes only a path. So an image is also copied to a real file when it is opened, and what
// LMDB puts into the real scratch file counts as one unsynced write. All files are private to the
// process's user, and new.
class SimulatedDisk : public journal::FileSystem {
 public:
  // What a hook may return, besides 0 and an errno.
  static constexpr int kShort = -1;    // A read or write transfers only some of its bytes.
  static constexpr int kIgnored = -2;  // A sync succeeds and does nothing.

  // Runs before each step, on the caller's thread, and decides its fate.
  using Hook = std::function<int(const Step&)>;

  explicit SimulatedDisk(DiskState state = {}, uint64_t seed = 0);

  // Only while no other thread uses the disk.
  void SetHook(Hook hook) { hook_ = std::move(hook); }
  DiskState& state() { return state_; }

  std::string PathOf(std::string_view name) const { return root_ / name; }
  std::string store() const { return PathOf("store"); }

  SimulatedTimers& timers() { return timers_; }
  replay::Environment environment() { return {.disk = *this, .timers = &timers_}; }

  // From now on, OpenStore opens it WithKeysInRuns.
  void KeepKeysInRuns(bool in_runs = true) { in_runs_ = in_runs; }

  // Opens store(), with small files and with no thread of its own.
  absl::StatusOr<std::unique_ptr<replay::Engine>> OpenStore(bool create,
                                                            uint64_t history_bytes = 0);

  // Throws if `epochal verify` would find damage in store().
  void RequireSound();

  int64_t Open(const journal::Place& place, int flags) override;
  void Close(int fd) override;
  int64_t Read(int fd, uint64_t offset, std::span<char> into) override;
  int64_t Write(int fd, uint64_t offset, std::string_view bytes) override;
  int64_t Truncate(int fd, uint64_t size) override;
  int64_t Allocate(int fd, uint64_t offset, uint64_t size) override;
  void StartWriteback(int /*fd*/, uint64_t /*offset*/, uint64_t /*size*/) override {}
  void Advise(int /*fd*/, uint64_t /*offset*/, uint64_t /*size*/, int /*advice*/) override {}
  int64_t Sync(int fd) override;
  int64_t SyncDirectory(int fd) override;
  int64_t Lock(int fd) override;
  void Unlock(int fd) override;
  int64_t SetOwner(int fd, uid_t owner, gid_t group) override;
  int64_t SetMode(int fd, mode_t mode) override;
  std::string PathOf(int fd) override;
  int64_t Map(int fd, size_t size, const char*& address) override;
  void Unmap(const char* address, size_t size) override;
  int64_t Stat(const journal::Place& place, journal::Attributes& attributes) override;
  int64_t MakeDirectory(const journal::Place& place) override;
  int64_t List(const journal::Place& place, std::vector<std::string>& names) override;
  int64_t Rename(const journal::Place& from, const journal::Place& to) override;
  int64_t Remove(const journal::Place& place) override;

 private:
  struct Handle {
    DiskState::NodeId node = 0;
    std::string path;
    bool uncached = false;
    bool locked = false;
    bool lmdb_writes = false;
  };

  // Asks the hook, and unless that gives an errno, runs `act` under the lock with its answer.
  int64_t Take(const Step& step, const std::function<int64_t(int fate)>& act);
  Handle Use(int fd);
  std::string Relative(const journal::Place& place);
  void Export(const std::string& relative, const std::string& bytes)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const replay::Scratch root_;
  SimulatedTimers timers_;
  Hook hook_;
  bool in_runs_ = false;
  Mutex mutex_;
  DiskState state_;
  Random random_;
  std::map<int, Handle> handles_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, std::string> exported_ ABSL_GUARDED_BY(mutex_);
  std::multimap<DiskState::NodeId, std::vector<char>> mappings_ ABSL_GUARDED_BY(mutex_);
  int next_fd_ ABSL_GUARDED_BY(mutex_) = 0;
};

// For a follower that a test feeds by hand.
struct KeepImages : replay::ImagePolicy {
  absl::Status Saved(replay::Cut /*cut*/) override { return absl::OkStatus(); }
};

state::State StateOf(replay::Engine& engine);

// Writes the recovered state, which must have no runs, as an image of that store.
void WriteImageOf(const journal::Disk& disk, const std::string& directory,
                  const replay::Recovery& recovered);

// For a store at level 4 that flushes before each commit of records, and merges a few buckets at a
// time. It has no threads for that, so its steps come in the same order each time.
replay::Environment WithKeysInRuns(replay::Environment environment = {});

}  // namespace epochal::test
