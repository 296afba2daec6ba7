// What an open store notes about its tables, beyond their state.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "epochal/admission.h"
#include "epochal/options.h"
#include "schema/check.h"

namespace epochal::replay {

class TableWatch {
 public:
  // Told of each accepted operation: once before any read can see it, and once when it is durable.
  void Applied(wire::Operation::Reader operation, uint64_t index);
  void Durable(wire::Operation::Reader operation, const Result& result, const Logger& logger);

  Counters counters() const;

  // The index of the table's last offload failure since the store was opened, or 0.
  uint64_t LastFailure(const std::string& table) const;

  // The same for any operation that takes rows back: a failure, a rewind or a drop.
  uint64_t LastRetraction(const std::string& table) const;

  // A failure shuts its table from Shut until one is applied, or the table is dropped.
  void Shut(const OffloadFailure& failure);
  bool IsShut(const std::string& table) const;

  // Whoever has called Shut, or got a failure from here, commits it and then calls Settle.
  std::vector<OffloadFailure> ClaimUncommitted(const std::optional<std::string>& table);
  void Settle(const std::string& table, const absl::Status& commit);

 private:
  struct Uncommitted {
    OffloadFailure failure;
    bool claimed = true;
  };

  mutable std::mutex mutex_;
  Counters counters_;
  std::map<std::string, uint64_t> last_failure_;
  std::map<std::string, uint64_t> last_retraction_;
  std::map<std::string, Uncommitted> uncommitted_;
};

}  // namespace epochal::replay
