// How commands get at stores.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "replay/engine/engine.h"

namespace epochal::cli {

struct StorePlace {
  std::string directory;
  std::shared_ptr<replay::Remote> remote;  // Null unless the journal is on etcd.
};

// Whether a store is there is not known yet.
absl::StatusOr<StorePlace> LocateStore(const std::string& path);

// Shows all but what is merely informative.
void LogToTerminal(Severity severity, std::string_view message);

// A writer's lease on etcd, from EPOCHAL_ETCD_LEASE if that is set.
absl::StatusOr<std::chrono::seconds> LeaseOfTool();

// Warns of offload failures and of keys that revert, as a Store does.
void LogIncidents(replay::Engine& engine);

// These show progress, and warn of any damage that they worked round. `take_over` is from a writer
// on etcd whose lease lasts.
absl::StatusOr<std::shared_ptr<replay::Engine>> OpenToWrite(const StorePlace& store,
                                                            Options options, bool take_over = false,
                                                            replay::Environment environment = {});
absl::StatusOr<replay::Recovery> RecoverToRead(const std::string& path, bool from_start,
                                               std::optional<uint64_t> at = {});

// A level from the command line. One beyond an int is still beyond every level.
int LevelOr(std::optional<uint64_t> level, int otherwise);

}  // namespace epochal::cli
