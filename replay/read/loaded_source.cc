#include "replay/read/loaded_source.h"

#include <set>

namespace epochal::replay {

absl::StatusOr<Indexed<state::Table>> LoadedSource::CopyTable(std::string_view table) {
  ASSIGN_OR_RETURN(const state::Table* found, state::FindTable(loaded_.state, table));
  return Indexed<state::Table>{loaded_.state.index, *found};
}

absl::Status LoadedSource::Fetch(const state::KeyMap& map,
                                 std::optional<std::span<const std::string_view>> keys) {
  if (!loaded_.fetch) return absl::OkStatus();
  if (!keys) return loaded_.fetch(map.pages());
  std::set<const state::Page*> pages;
  for (const std::string_view key : *keys) pages.insert(&map.PageOf(map.Hash(key)));
  return loaded_.fetch({pages.begin(), pages.end()});
}

absl::StatusOr<uint64_t> LoadedSource::VisitViews(Visit<state::State> visit) {
  RETURN_IF_ERROR(visit(loaded_.state));
  return Index();
}

absl::StatusOr<uint64_t> LoadedSource::VisitPartition(std::string_view table, uint32_t number,
                                                      Visit<SharedPartition> visit) {
  ASSIGN_OR_RETURN(const state::Table* found, state::FindTable(loaded_.state, table));
  RETURN_IF_ERROR(state::FindPartition(*found, number).status());
  RETURN_IF_ERROR(visit(*found->partitions.Find(number)));
  return Index();
}

}  // namespace epochal::replay
