#include "replay/archive/v10/faults.h"

#include <absl/strings/cord.h>

#include "base/errors.h"

namespace epochal::archive {
namespace {

constexpr const char* kFaultPayload = "epochal/archive";

}  // namespace

Fault FaultOf(const absl::Status& status) {
  const auto payload = status.GetPayload(kFaultPayload);
  return payload ? static_cast<Fault>((*payload)[0]) : Fault::kOther;
}

absl::Status MakeFault(Fault fault, std::string_view message) {
  absl::Status status =
      MakeError(fault == Fault::kCacheInUse ? Reason::kLocked : Reason::kOther, message);
  status.SetPayload(kFaultPayload, absl::Cord(std::string(1, static_cast<char>(fault))));
  return status;
}

absl::Status CheckVersion(std::string_view name, const std::optional<Version>& pin,
                          const Version& seen) {
  const bool same =
      !pin || (pin->size == seen.size &&
               (pin->etag.empty() ? pin->modified == seen.modified : pin->etag == seen.etag));
  return same ? absl::OkStatus() : Changed(name);
}

absl::Status Changed(std::string_view name) {
  return MakeFault(Fault::kChanged, fmt::format("{} has changed since it was first read", name));
}

}  // namespace epochal::archive
