// The simulated host's data. All of it is durable.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "epochal/operations.h"

namespace epochal::test {

// Each row with its count, so that a change that is applied twice shows.
using Rows = std::map<uint64_t, int>;

inline void AddRow(Rows& rows, uint64_t row, int count) {
  if ((rows[row] += count) == 0) rows.erase(row);
}

// A truncate or a replace makes a new one, with a stream of its own.
struct BasePartition {
  uint64_t id = 0;
  std::string feeds;  // The view partition that its rows belong to.
  Rows rows;
  std::vector<std::pair<uint64_t, int>> stream;  // Lacks the rows that it began with.

  void Change(uint64_t row, int count) {
    AddRow(rows, row, count);
    stream.emplace_back(row, count);
  }
};

// A view partition's rows, committed together with its place in each stream.
struct ViewRows {
  Rows rows;
  std::map<uint64_t, size_t> offsets;

  void Read(const BasePartition& base) {
    for (const auto& [row, count] : base.rows) AddRow(rows, row, count);
    offsets[base.id] = base.stream.size();
  }

  void CatchUp(const BasePartition& base) {
    for (size_t& at = offsets[base.id]; at < base.stream.size(); ++at) {
      AddRow(rows, base.stream[at].first, base.stream[at].second);
    }
  }
};

struct Database {
  std::map<std::string, std::map<std::string, BasePartition>> tables;
  std::map<std::string, ViewRows> view;

  template <typename Visit>
  void ForEachFeeding(const std::string& partition, const Visit& visit) const {
    for (const auto& [table, partitions] : tables) {
      for (const auto& [name, base] : partitions) {
        if (base.feeds == partition) visit(table, name, base);
      }
    }
  }

  PartitionSources Sources() const {
    PartitionSources sources;
    for (const auto& [table, partitions] : tables) {
      for (const auto& [name, base] : partitions) sources[base.feeds][table].push_back(name);
    }
    return sources;
  }
};

}  // namespace epochal::test
