#include "state/upsert/keys/remap.h"

namespace epochal::state {
namespace {

template <typename Change>
void ChangeEveryMap(State& state, const Change& change) {
  const auto tables = state.tables;
  for (const auto& [name, table] : tables) {
    for (const auto& entry : table->partitions) {
      if (entry.second->has_pieces()) continue;  // Its pages have never been in an image.
      Partition& partition =
          state.tables.FindMutable(name)->Mutable().partitions.FindMutable(entry.first)->Mutable();
      change(partition.keys);
      change(partition.previous);
    }
  }
}

}  // namespace

void RemapPages(const KeyMap::Replacements& replacements, State& state) {
  ChangeEveryMap(state, [&replacements](KeyMap& map) { map.Replace(replacements); });
}

void UnmapPages(State& state) { ChangeEveryMap(state, std::mem_fn(&KeyMap::UnmapAll)); }

}  // namespace epochal::state
