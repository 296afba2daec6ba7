#pragma once

#include <cstdint>
#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "epochal/records.h"
#include "tools/json/write/writer.h"

namespace epochal::import {

// Writes the operations of a host that creates a table and consumes a stream into it: batches,
// a commit and a report whenever a segment is full, and a report at the end.
//
// A commit repeats its segment's records. They wait in a temporary file, so memory stays bounded.
class StreamWriter {
 public:
  StreamWriter(std::string table, ComparisonType type, uint64_t segment_rows, Output& out);

  absl::Status Add(uint32_t partition, const Record& record);
  absl::Status Finish();

  size_t partitions() const { return partitions_.size(); }

 private:
  struct Extent {
    uint64_t offset;
    size_t size;
  };
  struct Partition {
    uint64_t sequence = 0;
    uint64_t rows = 0;
    uint64_t sent = 0;
    std::string batch;  // The rows not yet sent, as JSON, each after a comma.
    std::vector<Extent> spooled;
  };

  void Start(uint32_t number, const Partition& partition);
  absl::Status Send(uint32_t number, Partition& partition);
  absl::Status SendAll();
  absl::Status Commit(uint32_t number, Partition& partition);
  absl::Status Spool(Partition& partition);
  absl::Status Unspool(Extent extent, std::string& text);
  void AddReport(uint32_t number);
  std::string Head(std::string_view op, uint32_t number, const Partition& partition) const;

  const std::string table_;
  const uint64_t segment_rows_;
  Output& out_;
  std::map<uint32_t, Partition> partitions_;
  size_t held_bytes_ = 0;
  Output record_;
  std::unique_ptr<FILE, int (*)(FILE*)> spool_{nullptr, std::fclose};
  uint64_t spool_bytes_ = 0;
};

}  // namespace epochal::import
