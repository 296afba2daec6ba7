#pragma once

#include <absl/status/statusor.h>

#include "epochal/listener.h"
#include "schema/check.h"

namespace epochal::protocol {

// What a client may do besides reading.
class Rights {
 public:
  static Rights All();
  static Rights OnlyReads() { return {}; }

  // What the store's owner may do through a listener. Fails for a name that is no operation's.
  static absl::StatusOr<Rights> Of(const ListenerOptions& options);

  // Both fail with Error::kRefused.
  absl::Status CheckCommit(const schema::Checked& operation) const;
  absl::Status CheckCheckpoint() const;

 private:
  Rights() = default;

  bool owner_ = false;
  ListenerOptions allowed_;
};

}  // namespace epochal::protocol
