// Keeps an Engine in step with a journal in etcd, until it is promoted. Replica is its public face.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "replay/engine/engine.h"
#include "replay/replica/image_publisher.h"

namespace epochal::etcd {

// Any thread may call.
class Follower {
 public:
  // Catches up once. Of the environment, only the settings and the progress are used.
  static absl::StatusOr<std::shared_ptr<Follower>> Open(
      const std::string& directory, const ReplicaOptions& options,
      const replay::Environment& environment = {});
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  ~Follower();

  // It keeps the follower alive.
  static std::shared_ptr<replay::Engine> EngineOf(const std::shared_ptr<Follower>& follower) {
    return {follower, follower->engine_.get()};
  }

  // From now on, a thread tails the journal.
  void Tail();

  absl::StatusOr<ReplicaStatus> GetStatus();
  absl::Status WaitFor(uint64_t index, Deadline deadline);
  absl::Status Promote(bool force);

  // Waits for the image that is being written, and writes no more. Fails if the replica has
  // stopped, or if its last image could not be written.
  absl::Status FinishImages();

 private:
  using Clock = std::chrono::steady_clock;

  Follower(const replay::HeldDirectory& directory, ReplicaOptions options,
           std::shared_ptr<Site> site, uint64_t history_bytes);

  absl::Status Start(replay::HeldDirectory directory, const replay::Progress& progress);
  void Run();
  absl::StatusOr<Meta> Step();
  void SaveQueued();
  // Stops the replica unless the trouble may pass, and returns `status` either way.
  absl::Status HaltIfLasting(const absl::Status& status) noexcept;

  // These hold step_mutex_.
  absl::StatusOr<Meta> CatchUp(const replay::Progress& progress = {});
  absl::Status ReadTo(const journal::etcd::View& view, journal::Position end,
                      const replay::Progress& progress);
  absl::Status PassCheckpoint(const Meta& meta);
  absl::Status Lead(const std::shared_ptr<journal::etcd::Term>& term);

  const std::string directory_;
  const std::string writer_name_;
  const ReplicaOptions options_;
  const std::shared_ptr<Site> site_;
  Keeper keeper_;
  std::unique_ptr<replay::Engine> engine_;

  std::mutex step_mutex_;
  uint64_t imaged_ = 0;  // The index of the last image that was queued or found.

  std::mutex mutex_;  // For the rest. Never held during I/O.
  std::condition_variable changed_;
  bool stopping_ = false;
  uint64_t head_ = 0;
  std::optional<std::string> writer_;
  Clock::time_point heard_;
  std::optional<replay::Snapshot> queued_;  // A newer one replaces it.

  std::optional<replay::Worker> saver_;
  std::thread tailer_;
};

}  // namespace epochal::etcd
