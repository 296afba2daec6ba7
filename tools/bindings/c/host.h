#pragma once

#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include "base/mutex.h"
#include "epochal/epochal.h"
#include "epochal/options.h"
#include "tools/json/write/writer.h"

struct epochal_reply {
  std::string text;
};

namespace epochal::c {

// The callback that a store was opened with. Any thread may call.
class Host {
 public:
  using Fill = absl::FunctionRef<void(json::Writer&)>;

  Host(epochal_callback callback, void* context) : callback_(callback), context_(context) {}

  absl::Status CheckListening() const;  // Fails if there is no callback.

  // Sends {"event":name}, with the members that `fill` writes, and returns the reply. A step that
  // the host has failed is Error::kRefused.
  absl::StatusOr<std::string> Ask(std::string_view name, Fill fill);

  // The same for an event that has no reply. It is dropped if there is no memory.
  void Tell(std::string_view name, Fill fill) noexcept;

  void Log(Severity severity, std::string_view message) noexcept;

  // Waits for the calls that are under way, and makes no more.
  void End();

 private:
  const epochal_callback callback_;
  void* const context_;

  Mutex mutex_;  // Not held during a call.
  CondVar idle_;
  int calls_ ABSL_GUARDED_BY(mutex_) = 0;
  bool ended_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace epochal::c
