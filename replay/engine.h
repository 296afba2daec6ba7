// An open store: the journal, the state and the images, kept in step. Store is its typed face.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include <absl/status/statusor.h>

#include "epochal/options.h"
#include "journal/journal.h"
#include "replay/recover.h"
#include "replay/table_watch.h"
#include "replay/worker.h"
#include "schema/encode.h"
#include "schema/fail.h"
#include "state/apply.h"

namespace epochal::replay {

// What tests and tools may set beyond a host's Options.
struct Environment {
  FileSystem* fs = &FileSystem::Posix();
  std::optional<uint64_t> key_seed{};
  bool timers = true;   // Without them, nothing happens because time has passed.
  Progress progress{};  // Of the recovery.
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

  // For such a store. It serves reads, and refuses commits until Lead.
  static std::unique_ptr<Engine> Follow(journal::File lock, Recovery start, const Options& options,
                                        AfterImage after_image);

  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  // The steps of a commit. Prepare takes no lock. Submit applies and queues the operations, and
  // returns those that got an answer. Await makes these answers final.
  Pending Prepare(absl::StatusOr<schema::Encoded> encoded) const;
  std::span<Pending> Submit(std::span<Pending> operations, CommitOptions options);
  void Await(std::span<Pending> operations);

  // All three steps, with the outcome of each record.
  absl::StatusOr<Result> Commit(absl::StatusOr<schema::Encoded> encoded, CommitOptions options);

  std::vector<absl::StatusOr<Result>> CommitAll(std::span<const Operation> operations,
                                                CommitOptions options);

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
    if (stop_) return Stopped();
    auto value = Catching(Error::kDamaged, [&] { return copy(std::as_const(state_)); });
    const uint64_t index = state_.index;
    lock.unlock();
    if (!leading_) return value;
    if (absl::Status durable = journal_->Drain(index); !durable.ok()) return durable;
    return value;
  }

  template <typename Member>
  absl::StatusOr<Member> Get(Member state::State::*member) {
    return Read([member](const state::State& all) { return absl::StatusOr<Member>(all.*member); });
  }

  // Returns the image's index.
  absl::StatusOr<uint64_t> Checkpoint();

  // Its two halves, for a follower, who must not wait for the second.
  absl::StatusOr<Snapshot> TakeSnapshot();
  absl::Status Save(Snapshot snapshot);

  // While it follows: applies whole frames, which end at `end`. A failure stops the engine.
  absl::Status ApplyDurable(const journal::Chunk& chunk, journal::Position end);
  journal::Position followed();
  // Goes on from a later state instead.
  void Rebase(Snapshot snapshot);
  // Starts to commit. The journal ends where the engine is.
  absl::Status Lead(std::unique_ptr<journal::Appender> journal);
  bool leading() const { return leading_; }

  // Answers every later call with this error.
  void Halt(const absl::Status& why);
  absl::Status health();

  // What the timer does once a second.
  absl::Status RecordProgress();

  TableWatch& watch() { return watch_; }

  // Commits a failure that the watch has, and logs if it cannot.
  absl::Status CommitFailure(const OffloadFailure& failure);

  absl::Status Close();

 private:
  struct Stop {
    Error error;
    std::string reason;
  };

  Engine(std::string directory, Options options, FileSystem& fs);

  absl::Status Start(Mode mode, const Environment& environment);
  absl::Status Resume(const Environment& environment);
  void Adopt(Recovery recovery);
  absl::Status SaveHeld(Snapshot snapshot);
  void StartWorkers(const Environment& environment);
  absl::StatusOr<Result> Admit(const state::Prepared& prepared);

  absl::Status Stopped() const { return MakeError(stop_->error, stop_->reason); }
  bool CheckpointIsDue() const;
  void InBackground(std::string_view task, const std::function<absl::Status()>& work);

  const std::string directory_;
  const Options options_;
  FileSystem& fs_;
  journal::File lock_;
  journal::StoreId id_{};
  uint64_t key_seed_ = 0;
  AfterImage after_image_;
  // Once it is set, neither the seed nor the journal changes.
  std::atomic<bool> leading_ = false;
  std::unique_ptr<journal::Appender> journal_;

  // The locks, in the order in which they are taken.
  std::mutex close_mutex_;
  std::mutex checkpoint_mutex_;
  std::mutex commit_mutex_;  // Orders the commits. May be held during I/O.
  std::mutex state_mutex_;   // Never is.

  // Changed under both of the last two, so either suffices to read them.
  state::State state_;
  std::optional<Stop> stop_;  // Why no more calls are served.

  // Under commit_mutex_.
  journal::Position followed_;
  uint64_t work_since_image_ = 0;

  std::atomic<uint64_t> image_bytes_ = 0;
  std::atomic<uint64_t> records_this_second_ = 0;
  std::atomic<uint64_t> records_last_second_ = 0;

  TableWatch watch_;
  std::optional<Worker> marker_;
  std::optional<Worker> checkpointer_;
};

// The refusal of a commit that expected another index.
absl::Status NotAt(uint64_t expected, uint64_t index);

}  // namespace epochal::replay
