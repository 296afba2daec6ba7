// One replica of a partial-upsert partition: a store, and the rows that its host would hold.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "epochal/admission.h"
#include "tests/support/simulated_disk.h"

namespace epochal::test {

// A message of the stream, or a row. A row's amount is the message's, plus that of the row before.
struct Row {
  std::string key;
  int64_t time = 0;
  int64_t amount = 0;
  bool deleted = false;
};

using Amounts = std::map<std::string, int64_t>;  // Of the live keys.

// What the replicas share.
struct Cluster {
  struct Committed {
    uint64_t end = 0;  // In the stream.
    std::vector<Row> rows;
  };

  std::vector<Row> stream;
  std::vector<Committed> segments;  // The first replica to stop a segment decides what it holds.
  // Whether a replica that is behind may download a segment instead of consuming the rest of it.
  bool laggards_download = true;
  std::map<std::string, uint64_t> events;

  uint64_t StartOf(size_t segment) const { return segment == 0 ? 0 : segments[segment - 1].end; }
};

class TableHost {
 public:
  // What it showed on starting a segment, unless a download was outstanding.
  struct Boundary {
    uint64_t digest = 0;
    Amounts amounts;
  };

  TableHost(Cluster& cluster, const CreateTable& table, uint64_t seed);

  // Consumes, commits, loads, reloads or restarts, as its seed has it.
  void Step();

  // It has sealed the whole stream.
  bool done() const {
    return cluster_.StartOf(current_) == cluster_.stream.size() && consuming_ && !committing_ &&
           !load_;
  }

  Boundary Now();
  const std::map<size_t, Boundary>& boundaries() const { return boundaries_; }
  uint64_t inconsistent();

 private:
  struct Load {
    size_t segment = 0;
    std::vector<uint32_t> docs;  // Those yet to be sent.
    bool begun = false;
  };

  state::Partition PartitionNow();
  const Row& RowAt(const std::string& segment, uint32_t doc) const;
  void Start();
  void Consume();
  void MaybeStop();
  void Stop(Next next, bool forced);
  void BeginLoad(size_t segment, bool reload);
  void LoadPart();
  void Restart();

  Cluster& cluster_;
  Random random_;
  SimulatedDisk disk_;
  std::shared_ptr<replay::Engine> engine_;
  std::map<std::string, std::vector<Row>> unsealed_;  // Lost in a restart.
  std::map<size_t, Boundary> boundaries_;
  size_t current_ = 0;  // The segment that is consuming, or next to be.
  bool consuming_ = false;
  uint64_t offset_ = 0;
  std::optional<Next> committing_;  // Of the segment before.
  bool committing_lost_ = false;
  std::optional<Load> load_;
};

}  // namespace epochal::test
