#pragma once

#include <cstdint>
#include <optional>

#include "state/upsert/partition.h"

namespace epochal::state {

// Is told what becomes of each record, in order, while its operation is applied.
class OutcomeSink {
 public:
  virtual ~OutcomeSink() = default;

  // The members are those of RecordOutcome. `displaced` may be null, and lasts for the call.
  virtual void Take(const Partition& partition, bool won, std::optional<uint32_t> doc,
                    const Location* displaced) = 0;
};

}  // namespace epochal::state
