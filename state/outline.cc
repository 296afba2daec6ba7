#include "state/outline.h"

namespace epochal::state {
namespace {

// The entry of `key`, if there is one, and perhaps its neighbours.
template <typename Key, typename Value, typename K, typename Visit>
void ForEachWanted(const CowMap<Key, Value>& map, const K& key, Neighbours neighbours,
                   const Visit& visit) {
  if (neighbours == Neighbours::kIncluded) {
    for (const auto& [name, value] : map.Near(key)) visit(name, value);
  } else if (const Value* value = map.Find(key)) {
    visit(key, *value);
  }
}

void AddTables(std::string_view named, const State& state, Neighbours neighbours, State& outline) {
  ForEachWanted(state.tables, named, neighbours,
                [&](std::string_view name, const Cow<Table>& table) {
                  Cow<Table>& copy = outline.tables[name];
                  if (!copy.empty()) return;
                  copy = Cow<Table>::Make(*table);
                  copy.Mutable().partitions = {};
                });
}

void AddPartitions(uint32_t named, const Table& table, Neighbours neighbours, Table& outline) {
  ForEachWanted(table.partitions, named, neighbours,
                [&](uint32_t number, const Cow<Partition>& partition) {
                  Cow<Partition>& copy = outline.partitions[number];
                  if (!copy.empty()) return;
                  copy.Mutable().type = partition->type;
                  copy.Mutable().keeps_digest = partition->keeps_digest;
                  copy.Mutable().segments.StartOutline(partition->segments);
                });
}

void AddSegments(std::string_view named, const Segments& segments, Neighbours neighbours,
                 Segments& outline) {
  ForEachWanted(
      segments.by_name(), named, neighbours,
      [&](std::string_view /*name*/, SegmentId id) { outline.AddToOutline(segments[id]); });
}

}  // namespace

State OutlineFor(std::span<const schema::Checked> operations, const State& state,
                 Neighbours neighbours) {
  State outline = WithoutTables(state);
  for (const schema::Checked& operation : operations) {
    const std::string_view name = operation.Name("table");
    if (name.empty()) continue;
    AddTables(name, state, neighbours, outline);

    const Cow<Table>* table = state.tables.Find(name);
    const std::optional<uint32_t> number = operation.partition();
    if (table == nullptr || !number) continue;
    Table& table_outline = outline.tables[name].Mutable();
    AddPartitions(*number, **table, neighbours, table_outline);

    const Cow<Partition>* partition = (*table)->partitions.Find(*number);
    if (partition == nullptr) continue;
    AddSegments(operation.Name("segment"), (*partition)->segments, neighbours,
                table_outline.partitions[*number].Mutable().segments);
  }
  return outline;
}

}  // namespace epochal::state
