#include "state/mv/lookup.h"

#include "base/errors.h"
#include "base/text.h"

namespace epochal::state {

using schema::ViewOf;

absl::StatusOr<View*> MutableView(capnp::Text::Reader name, State& state) {
  Cow<View>* view = state.views.FindMutable(ViewOf(name));
  if (view == nullptr) return NoSuch("view", ViewOf(name), state.views);
  return &view->Mutable();
}

absl::StatusOr<View*> MutableIvmView(capnp::Text::Reader name, State& state) {
  absl::StatusOr<View*> view = MutableView(name, state);
  if (!view.ok() || (*view)->ivm) return view;
  return Fail(Error::kRefused,
              "view {} is not incrementally maintained, so it has no partition states; record its "
              "refreshes with addTask alone",
              Quote(ViewOf(name)));
}

absl::Status CheckPartitionsExist(const View& view, schema::NameList::Reader names) {
  for (const auto name : names) {
    if (view.partitions.Find(ViewOf(name)) == nullptr) {
      return NoSuch("partition", ViewOf(name), view.partitions);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckViewIsNew(const State& state, std::string_view name) {
  if (state.views.Find(name) == nullptr) return absl::OkStatus();
  return Fail(Error::kExists, "view {} exists already", Quote(name));
}

absl::Status CheckTaskIsNew(const View& view, std::string_view id) {
  const bool running = view.refresh && view.refresh->task == id;
  if (!running && !view.history.Has(id)) return absl::OkStatus();
  return Fail(Error::kExists, "task {} is {} already", Quote(id),
              running ? "running" : "in the view's history");
}

absl::Status NoBaseTable(const std::vector<Name>& base_tables, std::string_view name) {
  if (base_tables.empty()) {
    return Fail(Error::kNotFound,
                "no base table {}; give the view its baseTables, with createMv or alterMv",
                Quote(name));
  }
  return NoSuch("base table", name,
                std::vector<std::string_view>(base_tables.begin(), base_tables.end()));
}

}  // namespace epochal::state
