#include "epochal/replica.h"

#include "replay/replica/follower.h"

namespace epochal::etcd {

Replica::Replica(std::shared_ptr<Follower> follower)
    : follower_(std::move(follower)), store_(new Store(Follower::EngineOf(follower_))) {}

Replica::~Replica() = default;

absl::StatusOr<std::unique_ptr<Replica>> Replica::Open(const std::string& directory,
                                                       const ReplicaOptions& options) {
  return Catching(Error::kIo, [&]() -> absl::StatusOr<std::unique_ptr<Replica>> {
    ASSIGN_OR_RETURN(auto follower, Follower::Open(directory, options));
    follower->Tail();
    return std::unique_ptr<Replica>(new Replica(std::move(follower)));
  });
}

absl::StatusOr<ReplicaStatus> Replica::GetStatus() const {
  return Catching(Error::kIo, [this] { return follower_->GetStatus(); });
}

absl::Status Replica::WaitFor(uint64_t index, Deadline deadline) const {
  return Catching(Error::kIo, [&] { return follower_->WaitFor(index, deadline); });
}

absl::Status Replica::Promote(bool force) {
  return Catching(Error::kIo, [&] { return follower_->Promote(force); });
}

}  // namespace epochal::etcd
