#pragma once

#include "base/mutex.h"
#include "epochal/admission.h"
#include "epochal/options.h"
#include "replay/engine/observer.h"

namespace epochal::replay {

// Logs and counts the commits that an operator should hear of: offload failures, and keys that went
// back to an earlier row or may differ between replicas.
class IncidentLog : public Observer {
 public:
  explicit IncidentLog(Logger logger) : logger_(std::move(logger)) {}

  bool Awaits(const state::Prepared& accepted, const Result& result) const noexcept override;
  void Durable(const state::Prepared& committed, const Result& result) noexcept override;

  Counters counters() const;

 private:
  void Note(wire::Operation::Reader operation, const Result& result) noexcept;

  const Logger logger_;
  mutable Mutex mutex_;
  Counters counters_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace epochal::replay
