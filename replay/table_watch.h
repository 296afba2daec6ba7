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

  // A failure that could not be committed stands until one is, or the table is dropped.
  void KeepUncommitted(OffloadFailure failure);
  std::optional<OffloadFailure> Uncommitted(const std::string& table) const;

 private:
  mutable std::mutex mutex_;
  Counters counters_;
  std::map<std::string, uint64_t> last_failure_;
  std::map<std::string, OffloadFailure> uncommitted_;
};

}  // namespace epochal::replay
