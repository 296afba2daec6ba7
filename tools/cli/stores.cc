#include "tools/cli/stores.h"

#include <climits>

#include "replay/etcd/follower.h"
#include "tools/cli/terminal.h"

namespace epochal::cli {

absl::StatusOr<std::shared_ptr<replay::Remote>> RemoteOf(const std::string& directory) {
  return etcd::Site::Open(directory);
}

void LogToTerminal(Severity severity, std::string_view message) {
  if (severity != Severity::kInfo) Complain(fmt::format("warning: {}", message));
}

absl::StatusOr<std::shared_ptr<replay::Engine>> OpenToWrite(const std::string& directory,
                                                            Options options, bool take_over) {
  options.logger = LogToTerminal;
  Activity activity("replaying");
  ASSIGN_OR_RETURN(const auto remote, RemoteOf(directory));
  if (remote == nullptr) {
    return replay::Engine::Open(directory, replay::Engine::Mode::kOpen, options,
                                {.progress = activity.progress()});
  }
  ASSIGN_OR_RETURN(const auto follower,
                   etcd::Follower::Open(directory, {options}, activity.progress()));
  RETURN_IF_ERROR(follower->Promote(take_over));
  return etcd::Follower::EngineOf(follower);
}

absl::StatusOr<replay::Recovery> RecoverToRead(const std::string& directory, bool from_start,
                                               std::optional<uint64_t> at) {
  using From = replay::RecoveryRequest::From;
  ASSIGN_OR_RETURN(const std::string path, replay::CleanPath(directory));
  ASSIGN_OR_RETURN(const auto remote, RemoteOf(path));
  Activity activity("replaying");
  ASSIGN_OR_RETURN(replay::Recovery recovery,
                   replay::Recover(journal::FileSystem::Posix(), path,
                                   {.from = from_start ? From::kStart : From::kNewestImage,
                                    .at = at,
                                    .progress = activity.progress(),
                                    .remote = remote.get()}));
  for (const absl::Status& flaw : recovery.flaws) {
    Complain(fmt::format("warning: {}. The state was recovered without it", MessageOf(flaw)));
  }
  return recovery;
}

int LevelOr(std::optional<uint64_t> level, int otherwise) {
  return level ? static_cast<int>(std::min<uint64_t>(*level, INT_MAX)) : otherwise;
}

}  // namespace epochal::cli
