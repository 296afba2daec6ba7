#include "replay/engine/result_size.h"

namespace epochal::replay {
namespace {

size_t HeldBy(const std::vector<std::string>& names) {
  size_t bytes = 0;
  for (const std::string& name : names) bytes += sizeof(std::string) + name.size();
  return bytes;
}

size_t HeldBy(const Committed& /*result*/) { return 0; }
size_t HeldBy(const RecordsAdded& added) { return added.records.size() * sizeof(RecordOutcome); }
size_t HeldBy(const RefreshPlanned& plan) { return HeldBy(plan.rebuild) + HeldBy(plan.catch_up); }
size_t HeldBy(const BatchCommitted& batch) {
  return HeldBy(batch.published) + HeldBy(batch.skipped);
}

size_t HeldBy(const BaseChanged& changed) {
  size_t bytes = HeldBy(changed.invalidated);
  for (const auto& view : changed.raised) bytes += sizeof(view) + HeldBy(view.second);
  return bytes;
}

size_t HeldBy(const SnapshotTaken& taken) {
  size_t bytes = sizeof(Report);
  for (const Report::Segment& segment : taken.snapshot->segments) {
    bytes += sizeof(segment) + segment.name.size();
  }
  return bytes;
}

size_t HeldBy(const AllCommitted& all) {
  size_t bytes = 0;
  for (const Result& result : all.results) bytes += SizeOf(result);
  return bytes;
}

size_t HeldBy(const std::shared_ptr<const Changes>& changes) {
  if (changes == nullptr) return 0;
  size_t bytes = changes->records ? changes->records->size() * sizeof(RecordOutcome) : 0;
  for (const DocChanges& copy : changes->segments) {
    const size_t docs = copy.added.size() + copy.tombstones.size() + copy.removed.size();
    bytes += sizeof(copy) + copy.segment.size() + docs * sizeof(uint32_t);
  }
  return bytes;
}

}  // namespace

size_t SizeOf(const Result& result) {
  return sizeof(result) +
         std::visit([](const auto& one) { return HeldBy(one) + HeldBy(one.changes); }, result);
}

}  // namespace epochal::replay
