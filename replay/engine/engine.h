// An open store: the journal, the state and the images, kept in step. Store is its typed face.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include "base/boundaries.h"
#include "epochal/options.h"
#include "journal/journal.h"
#include "replay/admission/offload_failures.h"
#include "replay/checkpoint/local_images.h"
#include "replay/checkpoint/schedule.h"
#include "replay/directory/held_directory.h"
#include "replay/engine/background.h"
#include "replay/engine/worker.h"
#include "replay/recovery/recover.h"
#include "schema/encode.h"
#include "state/apply.h"
#include "state/upsert/keys/busy_pages.h"
#include "state/upsert/keys/page_memory.h"

namespace epochal::replay {

// What tests and tools may set beyond a host's Options.
struct Environment {
  Disk disk{};
  std::optional<uint64_t> key_seed{};
  bool timers = true;   // Without them, nothing happens because time has passed.
  Progress progress{};  // Of the recovery.

  // Neither is recorded. The first wins over the store's settings, and the second fills their gaps.
  Settings overrides{};
  Settings defaults{};

  Settings SettingsFor(const HeldDirectory& directory) const {
    return overrides.Over(directory.settings()).Over(defaults).Over(Settings::Defaults());
  }
};

// An operation on its way through a commit.
struct Pending {
  schema::Encoded encoded;
  state::Prepared prepared;
  absl::StatusOr<Result> answer = Result();  // An error from the start if its form is bad.
  uint64_t rests_on = 0;                     // The index that must be durable before it is given.
};

// An operation is applied first and made durable after, so that the next can be applied during
// its sync. Whoever sees its effect, by a result, a refusal or a read, waits for that sync.
class Engine {
 public:
  enum class Mode { kOpen, kCreate };

  static absl::StatusOr<std::unique_ptr<Engine>> Open(const std::string& directory, Mode mode,
                                                      const Options& options,
                                                      const Environment& environment = {});

  // What is to be done with each image of a store whose journal is remote, in place of trimming.
  using AfterImage = std::function<absl::Status(const Snapshot&, const ImageHeader&)>;

  // Opens a store whose journal is remote, as a follower: it refuses commits until Lead.
  static std::unique_ptr<Engine> Follow(HeldDirectory directory, Recovery start,
                                        const Options& options, AfterImage after_image);

  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  // The steps of a commit. Prepare takes no lock. Submit applies and queues the operations, and
  // returns those that got an answer. It stops early once their results take `result_bytes`.
  // Await makes these answers final.
  Pending Prepare(absl::StatusOr<schema::Encoded> encoded) const;
  std::span<Pending> Submit(std::span<Pending> operations, CommitOptions options,
                            size_t result_bytes = SIZE_MAX);
  void Await(std::span<Pending> operations);

  // All three steps, with the outcome of each record.
  absl::StatusOr<Result> Commit(absl::StatusOr<schema::Encoded> encoded, CommitOptions options);

  std::vector<absl::StatusOr<Result>> CommitAll(std::span<const Operation> operations,
                                                CommitOptions options);

  // Commits none of the operations if any would be refused. A crash may still keep a prefix.
  absl::StatusOr<std::vector<Result>> CommitAllOrNone(std::span<const Operation> operations);

  template <typename Op>
  absl::StatusOr<typename Op::Result> CommitTyped(const Op& operation) {
    ASSIGN_OR_RETURN(Result result, Commit(schema::Encode(AlternativeOf<Op>(), &operation), {}));
    return std::get<typename Op::Result>(std::move(result));
  }

  // Calls `copy`, which returns a StatusOr, on the state. Commits wait meanwhile, so it should
  // take a small value or a snapshot of a part, and no more.
  template <typename Copy>
  auto Read(const Copy& copy) -> decltype(copy(std::declval<const state::State&>())) {
    std::unique_lock lock(state_mutex_);
    if (!stop_.ok()) return stop_;
    auto value = Catching(Error::kDamaged, [&] { return copy(std::as_const(state_)); });
    const uint64_t index = state_.index;
    lock.unlock();
    if (!leading_) return value;
    RETURN_IF_ERROR(Catching(Error::kIo, [&] { return journal_->Drain(index); }));
    return value;
  }

  template <typename Member>
  absl::StatusOr<Member> Get(Member state::State::*member) {
    return Read([member](const state::State& all) { return absl::StatusOr<Member>(all.*member); });
  }

  // Returns the image's index.
  absl::StatusOr<uint64_t> Checkpoint();

  // The two halves of a checkpoint, for a follower, who must not wait for the second.
  absl::StatusOr<Snapshot> TakeSnapshot();
  absl::Status Save(Snapshot snapshot);

  // Deletes the history beyond the limits, as a checkpoint does at its end.
  absl::Status Trim();

  // While it follows: applies whole frames, which end at `end`. A failure stops the engine.
  absl::Status ApplyDurable(const journal::Chunk& chunk, journal::Position end);
  journal::Position followed();
  // Goes on from a later state instead.
  void Rebase(Snapshot snapshot);
  // Starts to commit. The journal ends where the engine is, and is told to record its progress at
  // least once in each `period`.
  absl::Status Lead(std::unique_ptr<journal::Appender> journal, std::chrono::milliseconds period);
  bool leading() const { return leading_; }

  // Stops the engine: it answers every later call with this error.
  void Halt(const absl::Status& why) noexcept;
  absl::Status CheckRunning();  // That error.

  absl::Status Health();  // See Store::Health.
  Background& background() { return background_; }

  // What the timer does once a second.
  absl::Status RecordProgress();

  const Disk& disk() const { return disk_; }
  TableWatch& watch() { return watch_; }

  // Commits a failure that the watch has, and logs if it cannot.
  absl::Status CommitFailure(const OffloadFailure& failure);

  absl::Status Close();

 private:
  Engine(HeldDirectory directory, Options options);

  absl::Status Resume(const Environment& environment);
  void Adopt(Recovery recovery);
  void StartWorkers(std::optional<std::chrono::milliseconds> period);
  void Tick();

  // These hold commit_mutex_.
  absl::Status Reserve(uint64_t space);
  absl::StatusOr<Result> Admit(const state::Prepared& prepared);
  absl::StatusOr<Result> ApplyReserved(const state::Prepared& prepared);
  void WakeCheckpointerIfDue();
  bool CheckpointIsDue() const;
  CheckpointSchedule::Effort effort() const;

  // These hold checkpoint_mutex_.
  absl::StatusOr<uint64_t> CheckpointHeld();
  void ReserveForCopies(state::PageReserve& reserve);
  absl::Status SaveHeld(Snapshot snapshot);
  absl::StatusOr<uint64_t> WriteAndTrim(Snapshot snapshot);
  absl::Status Remap(uint64_t image, const std::vector<MappedPage>& pages);

  absl::Status SubmitAllOrNone(std::span<Pending> operations);
  void CheckpointIfDue();

  // Runs `attempt`, and again after giving up some history for as long as the disk is full.
  absl::Status MakingRoom(absl::FunctionRef<absl::Status()> attempt);

  const std::string directory_;
  const Options options_;
  const Disk disk_;
  HeldDirectory held_;
  journal::StoreId id_{};
  uint64_t key_seed_ = 0;
  AfterImage after_image_;
  // Once it is set, neither the seed nor the journal changes.
  std::atomic<bool> leading_ = false;
  std::unique_ptr<journal::Appender> journal_;
  std::optional<Retention> retention_;  // Of a journal in files.

  // The locks, in the order in which they are taken.
  std::mutex close_mutex_;
  std::mutex checkpoint_mutex_;
  std::mutex commit_mutex_;  // Orders the commits. May be held during I/O.
  std::mutex state_mutex_;   // Never held during I/O, so readers do not wait for the disk.

  // Changed under both commit_mutex_ and state_mutex_, so either suffices to read them.
  state::State state_;
  absl::Status stop_;  // Why no more calls are served.

  // Under commit_mutex_.
  journal::Position followed_;
  uint64_t work_ = 0;                 // Since the image that the store was opened from.
  uint64_t replayed_file_bytes_ = 0;  // Of the journal between that image and the opening.
  CheckpointSchedule schedule_;
  std::optional<state::BusyPages> busy_;  // While a checkpoint is about to begin.

  TableWatch watch_;
  Background background_;
  std::optional<Worker> checkpointer_;
  std::optional<Worker> timer_;
};

// Within an open store, a path that has vanished is an I/O failure and not an unknown name.
absl::Status AsIo(const absl::Status& status);

// The error of an engine that stops because of `why`. An I/O error gets Reason::kStopped.
absl::Status StoppedBy(const absl::Status& why) noexcept;

// The refusal of a commit that expected another index.
absl::Status NotAt(uint64_t expected, uint64_t index);

}  // namespace epochal::replay
