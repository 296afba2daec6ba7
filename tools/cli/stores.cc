#include "tools/cli/stores.h"

#include <climits>

#include "journal/status_macros.h"
#include "tools/cli/terminal.h"

namespace epochal::cli {

absl::StatusOr<std::unique_ptr<replay::Engine>> OpenToWrite(const std::string& directory,
                                                            Options options,
                                                            replay::Engine::Mode mode) {
  options.logger = [](Severity severity, std::string_view message) {
    if (severity != Severity::kInfo) Complain(fmt::format("warning: {}", message));
  };
  Activity activity("replaying");
  return replay::Engine::Open(directory, mode, options, {.progress = activity.progress()});
}

absl::StatusOr<replay::Recovery> RecoverToRead(const std::string& directory, bool from_start,
                                               std::optional<uint64_t> at) {
  using From = replay::RecoveryRequest::From;
  ASSIGN_OR_RETURN(const std::string path, replay::CleanPath(directory));
  Activity activity("replaying");
  ASSIGN_OR_RETURN(replay::Recovery recovery,
                   replay::Recover(journal::FileSystem::Posix(), path,
                                   {.from = from_start ? From::kStart : From::kNewestImage,
                                    .at = at,
                                    .progress = activity.progress()}));
  for (const absl::Status& flaw : recovery.flaws) {
    Complain(fmt::format("warning: {}. The state was recovered without it", MessageOf(flaw)));
  }
  return recovery;
}

int LevelOr(std::optional<uint64_t> level, int otherwise) {
  return level ? static_cast<int>(std::min<uint64_t>(*level, INT_MAX)) : otherwise;
}

}  // namespace epochal::cli
