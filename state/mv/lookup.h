// What the handlers of views share: finding what an operation names, or the reason to refuse it.
#pragma once

#include <string_view>

#include "state/handler.h"

namespace epochal::state {

absl::StatusOr<View*> MutableView(capnp::Text::Reader name, State& state);

// Like MutableView, but refuses a view that is not incrementally maintained.
absl::StatusOr<View*> MutableIvmView(capnp::Text::Reader name, State& state);

absl::Status CheckPartitionsExist(const View& view, schema::NameList::Reader names);
absl::Status CheckViewIsNew(const State& state, std::string_view name);
absl::Status CheckTaskIsNew(const View& view, std::string_view id);

absl::Status NoBaseTable(const std::vector<Name>& base_tables, std::string_view name);

inline Cow<Cause> NewCause(const Context& context, std::string reason) {
  Cow<Cause> cause = Cow<Cause>::Make(Cause{context.committed.index, std::move(reason)});
  if (context.stamps != nullptr) context.stamps->causes.push_back(cause);
  return cause;
}

}  // namespace epochal::state
