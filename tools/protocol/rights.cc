#include "tools/protocol/rights.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/errors.h"

namespace epochal::protocol {
namespace {

absl::Status NotTheOwner(std::string_view request) {
  return Fail(Error::kRefused, "{}: only the store's owner may change it; its group may read",
              request);
}

}  // namespace

Rights Rights::All() { return *Of({.all_operations = true}); }

absl::StatusOr<Rights> Rights::Of(const ListenerOptions& options) {
  for (const std::string& name : options.operations) {
    RETURN_IF_ERROR(schema::FindOperationForm(name).status());
  }
  Rights rights;
  rights.owner_ = true;
  rights.allowed_ = options;
  return rights;
}

absl::Status Rights::CheckCommit(const schema::Checked& operation) const {
  if (!owner_) return NotTheOwner(operation.form->name);
  if (allowed_.all_operations) return absl::OkStatus();
  const Names& names = allowed_.operations;
  for (const schema::Checked& step : operation.steps()) {
    if (std::ranges::count(names, step.form->name) > 0) continue;
    return Fail(Error::kRefused,
                "{}: the host that has this store open does not let it in, since it would go round "
                "the host's guards and caches. It lets in {}",
                step.form->name, names.empty() ? "none" : fmt::to_string(fmt::join(names, ", ")));
  }
  return absl::OkStatus();
}

absl::Status Rights::CheckCheckpoint() const {
  if (!owner_) return NotTheOwner("checkpoint");
  if (allowed_.checkpoints) return absl::OkStatus();
  return Fail(Error::kRefused, "checkpoint: the host that has this store open does not let it in");
}

}  // namespace epochal::protocol
