#include "tools/cli/stores.h"

#include <climits>
#include <filesystem>

#include "base/text.h"
#include "replay/admission/incident_log.h"
#include "replay/replica/follower.h"
#include "tools/cli/render/terminal.h"
#include "tools/input/spelling.h"

namespace epochal::cli {

absl::StatusOr<StorePlace> LocateStore(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string directory, replay::CleanPath(path));
  if (std::error_code ignored; std::filesystem::is_regular_file(directory, ignored)) {
    return Fail(Error::kNotFound,
                "{} is not a store but a file; name a store's directory, or give an image or a "
                "bundle to `epochal dump`",
                directory);
  }
  ASSIGN_OR_RETURN(auto remote, etcd::RemoteStore::Open(directory));
  return StorePlace{directory, std::move(remote)};
}

void LogToTerminal(Severity severity, std::string_view message) {
  if (severity != Severity::kInfo) Complain(fmt::format("warning: {}", message));
}

absl::StatusOr<std::chrono::seconds> LeaseOfTool() {
  constexpr uint64_t kLongest = 86'400;
  const char* text = std::getenv("EPOCHAL_ETCD_LEASE");
  if (text == nullptr || *text == '\0') return etcd::ReplicaOptions().lease;
  const uint64_t seconds = input::ParseDigits(text).value_or(0);
  if (seconds > 0 && seconds <= kLongest) return std::chrono::seconds(seconds);
  return Fail(Error::kInvalid, "EPOCHAL_ETCD_LEASE is {}; give seconds from 1 to {}", Quote(text),
              kLongest);
}

absl::StatusOr<std::shared_ptr<replay::Engine>> OpenToWrite(const StorePlace& store,
                                                            Options options, bool take_over,
                                                            replay::Environment environment) {
  if (!options.logger) options.logger = LogToTerminal;
  Activity activity("replaying");
  environment.progress = activity.progress();
  std::shared_ptr<replay::Engine> engine;
  if (store.remote == nullptr) {
    ASSIGN_OR_RETURN(engine, replay::Engine::Open(store.directory, replay::Engine::Mode::kOpen,
                                                  options, environment));
  } else {
    ASSIGN_OR_RETURN(const auto lease, LeaseOfTool());
    ASSIGN_OR_RETURN(
        const auto replica,
        etcd::Follower::Open(store.directory, {.store = options, .lease = lease}, environment));
    RETURN_IF_ERROR(replica.follower->Promote(take_over));
    engine = replica.engine;
  }
  LogIncidents(*engine);
  return engine;
}

void LogIncidents(replay::Engine& engine) {
  engine.Observe(std::make_shared<replay::IncidentLog>(LogToTerminal));
}

absl::StatusOr<replay::Recovery> RecoverToRead(const std::string& path, bool from_start,
                                               std::optional<uint64_t> at) {
  using From = replay::RecoveryRequest::From;
  ASSIGN_OR_RETURN(const StorePlace store, LocateStore(path));
  Activity activity("replaying");
  ASSIGN_OR_RETURN(replay::Recovery recovery,
                   replay::Recover(journal::Disk(), store.directory,
                                   {.from = from_start ? From::kStart : From::kNewestImage,
                                    .at = at,
                                    .progress = activity.progress(),
                                    .remote = store.remote.get()}));
  for (const absl::Status& flaw : recovery.flaws) {
    Complain(fmt::format("warning: {}. The state was recovered without it", MessageOf(flaw)));
  }
  return recovery;
}

int LevelOr(std::optional<uint64_t> level, int otherwise) {
  return level ? static_cast<int>(std::min<uint64_t>(*level, INT_MAX)) : otherwise;
}

}  // namespace epochal::cli
