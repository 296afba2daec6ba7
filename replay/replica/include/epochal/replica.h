// A store whose journal is on etcd: one writer, and any number of followers.
// docs/guide/replication.md has the promises.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "epochal/range_reader.h"
#include "epochal/store.h"

namespace epochal::etcd {

// What a replica's directory records. None of it is secret.
struct Settings {
  std::vector<std::string> endpoints;  // Such as https://10.0.0.1:2379.
  std::string prefix{};                // The prefix of all the store's keys in etcd.
  // A folder or URL for bundles, which every replica can read. Without one, nothing is trimmed.
  std::string archive{};
  // Paths of PEM files: the authority to trust, and this client's certificate and key.
  std::string ca_file{};
  std::string cert_file{};
  std::string key_file{};
  std::string user{};
};

struct ReplicaOptions {
  // `store.history_bytes` says how far the writer trims: 0 up to the newest bundle, UINT64_MAX not
  // at all, and anything else up to the bundle before the newest.
  Options store{};

  // The password of Settings::user. By default, the environment variable EPOCHAL_ETCD_PASSWORD.
  std::optional<std::string> password{};

  // Whether a follower promotes itself as soon as there is no writer.
  bool auto_promote = false;

  // How long after a writer's last sign of life it counts as gone.
  std::chrono::seconds lease{5};

  // How long a request to etcd goes on trying the endpoints.
  std::chrono::milliseconds patience{15'000};

  archive::SourceOptions archive{};

  // As the writer, deletes all but this many of the archive's newest bundles, and the one that the
  // journal starts from. It is recorded as Options::history_bytes is. By default none is deleted.
  std::optional<uint64_t> keep_bundles{};
};

// Makes an empty or missing directory a replica. Creates the store if the prefix holds none, and
// then returns true.
absl::StatusOr<bool> Init(const std::string& directory, const Settings& settings,
                          const ReplicaOptions& options = {});

// Names a replica's directory for Snapshot::Open, LogReader, Verify and Repair. It does not contact
// etcd, and works for a store in files too.
absl::StatusOr<StorePath> Locate(const std::string& directory, const ReplicaOptions& options = {});

struct ReplicaStatus {
  bool leading = false;
  uint64_t index = 0;                    // The index that reads see.
  uint64_t lag = 0;                      // How far `index` trails the last index heard from etcd.
  std::chrono::milliseconds silence{0};  // The time since etcd last replied.
  std::optional<std::string> writer{};   // The writer's host and directory, while its lease lasts.
};

class Follower;
struct OpenedReplica;

// An open replica. Its methods may be called from many threads at once.
//
// A replica stops if its stateHash disagrees with the writer's (Error::kDamaged), if it meets a
// higher level (Error::kTooNew), and as a writer if another takes over (Error::kIo). Then every
// call fails.
class Replica {
 public:
  // Returns a follower that has caught up.
  static absl::StatusOr<std::unique_ptr<Replica>> Open(const std::string& directory,
                                                       const ReplicaOptions& options = {});
  Replica(const Replica&) = delete;
  Replica& operator=(const Replica&) = delete;
  ~Replica();

  // On a follower, the store serves reads and answers commits with Error::kIo.
  Store& store() { return *store_; }

  absl::StatusOr<ReplicaStatus> GetStatus() const;

  // Returns once reads see that index, or Error::kTimeout.
  absl::Status WaitFor(uint64_t index, Deadline deadline = kNoDeadline) const;

  // Makes this replica the writer. Fails with Error::kIo while another writer's lease lasts, unless
  // `force` is set. Forcing is just as safe: the old writer can commit nothing from then on.
  absl::Status Promote(bool force = false);

 private:
  explicit Replica(OpenedReplica& opened);

  // The follower borrows the store's engine, and so is destroyed first.
  const std::unique_ptr<Store> store_;
  const std::unique_ptr<Follower> follower_;
};

}  // namespace epochal::etcd
