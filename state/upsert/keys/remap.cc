#include "state/upsert/keys/remap.h"

namespace epochal::state {

void RemapPages(const KeyMap::Replacements& replacements, State& state) {
  const auto tables = state.tables;
  for (const auto& [name, table] : tables) {
    for (const auto& entry : table->partitions) {
      Partition& partition =
          state.tables.FindMutable(name)->Mutable().partitions.FindMutable(entry.first)->Mutable();
      partition.keys.Replace(replacements);
      partition.previous.Replace(replacements);
    }
  }
}

}  // namespace epochal::state
