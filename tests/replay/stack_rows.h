// The data of the simulated host that has views on views. All of it is durable.
#pragma once

#include <functional>

#include "tests/replay/view_rows.h"

namespace epochal::test {

// A view's partition is a base partition to the views on it. A catch-up adds to its stream, and a
// rebuild changes its rows behind the stream's back.
struct StackedPartition : BasePartition {
  std::map<uint64_t, size_t> offsets;  // Its place in the stream of each partition that it reads.
};

// The table, or a view. A view's query takes the rows of its base that pass a filter.
struct Relation {
  std::string name;
  std::string base;  // A name, which a swap gives another meaning. Empty for the table.
  uint64_t filter = 0;
  std::map<std::string, StackedPartition> partitions{};

  bool Selects(uint64_t row) const { return (row + filter) % 5 != 0; }

  Rows Query(const std::vector<const BasePartition*>& sources) const {
    Rows rows;
    for (const BasePartition* source : sources) {
      for (const auto& [row, count] : source->rows) {
        if (Selects(row)) AddRow(rows, row, count);
      }
    }
    return rows;
  }

  StackedPartition Rebuilt(const std::vector<const BasePartition*>& sources) const {
    StackedPartition rebuilt;
    rebuilt.rows = Query(sources);
    for (const BasePartition* source : sources) rebuilt.offsets[source->id] = source->stream.size();
    return rebuilt;
  }

  void CatchUp(const std::string& name, const std::vector<const BasePartition*>& sources) {
    StackedPartition& partition = partitions.at(name);
    for (const BasePartition* source : sources) {
      for (size_t& at = partition.offsets[source->id]; at < source->stream.size(); ++at) {
        const auto [row, count] = source->stream[at];
        if (Selects(row)) partition.Change(row, count);
      }
    }
  }
};

// Each relation has a place for good, after the one that it is built on.
struct Catalog {
  std::vector<Relation> relations;

  // Null if it has been dropped.
  const Relation* BaseOf(const Relation& view) const {
    for (const Relation& relation : relations) {
      if (relation.name == view.base) return &relation;
    }
    return nullptr;
  }

  // The base partitions that feed a view's partition, of those that `wanted` accepts by name.
  std::vector<const BasePartition*> Feeding(
      const Relation& view, const std::string& partition,
      const std::function<bool(const std::string&)>& wanted) const {
    std::vector<const BasePartition*> feeding;
    if (const Relation* base = BaseOf(view)) {
      for (const auto& [name, source] : base->partitions) {
        if (source.feeds == partition && wanted(name)) feeding.push_back(&source);
      }
    }
    return feeding;
  }
};

}  // namespace epochal::test
