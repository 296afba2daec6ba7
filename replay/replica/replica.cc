#include "epochal/replica.h"

#include "replay/replica/follower.h"

namespace epochal::etcd {

absl::StatusOr<StorePath> Locate(const std::string& directory, const ReplicaOptions& options) {
  return PublicCall([&]() -> absl::StatusOr<StorePath> {
    ASSIGN_OR_RETURN(StorePath store, replay::CleanPath(directory));
    ASSIGN_OR_RETURN(store.remote, RemoteStore::Open(store.directory, options));
    return store;
  });
}

Replica::Replica(OpenedReplica& opened)
    : store_(new Store(opened.engine)), follower_(std::move(opened.follower)) {
  opened.engine
      .reset();  // Only now: had the Store thrown, the follower would still have needed it.
}

Replica::~Replica() = default;

absl::StatusOr<std::unique_ptr<Replica>> Replica::Open(const std::string& directory,
                                                       const ReplicaOptions& options) {
  return PublicCall([&]() -> absl::StatusOr<std::unique_ptr<Replica>> {
    ASSIGN_OR_RETURN(OpenedReplica opened, Follower::Open(directory, options));
    std::unique_ptr<Replica> replica(new Replica(opened));
    replica->follower_->Tail();
    return replica;
  });
}

absl::StatusOr<ReplicaStatus> Replica::GetStatus() const {
  return PublicCall([this] { return follower_->GetStatus(); });
}

absl::Status Replica::WaitFor(uint64_t index, Deadline deadline) const {
  return PublicCall([&] { return follower_->WaitFor(index, deadline); });
}

absl::Status Replica::Promote(bool force) { return follower_->Promote(force); }

}  // namespace epochal::etcd
