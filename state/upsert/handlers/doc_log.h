#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "state/upsert/segments/segments.h"

namespace epochal::state {

// Collects the changes of one step to the valid docs of one partition, for Committed::changes.
class DocLog {
 public:
  void Added(const Segments& segments, SegmentId id, uint32_t doc, bool tombstone);
  void Removed(const Segments& segments, SegmentId id, uint32_t doc);
  void RemovedAll(const Segments& segments, SegmentId id);

  // The net changes: a doc that came and went within the step is in no list.
  std::vector<DocChanges> Finish();

 private:
  DocChanges& ChangesOf(const Segments& segments, SegmentId id);

  std::map<SegmentId, DocChanges> copies_;  // No step reuses an id that it has freed.
};

}  // namespace epochal::state
