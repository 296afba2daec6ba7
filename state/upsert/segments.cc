#include "state/upsert/segments.h"

#include <fmt/core.h>

#include "state/upsert/page.h"

namespace epochal::state {

SegmentInfo Describe(const Segment& segment) {
  return {.name = segment.name,
          .state = segment.state,
          .sequence = segment.sequence,
          .doc_count = segment.doc_count,
          .valid_doc_count = segment.valid.size(),
          .queryable_doc_count = segment.valid.size() - segment.tombstones.size(),
          .start_offset = segment.start_offset,
          .offset = segment.offset};
}

SegmentId Segments::Add(Segment segment) {
  SegmentId id = copies_.size();
  if (!free_ids_.empty()) {
    id = free_ids_.back();
    free_ids_.pop_back();
  }
  AddAt(id, std::move(segment));
  return id;
}

void Segments::AddAt(SegmentId id, Segment segment) {
  for (SegmentId skipped = copies_.size(); skipped < id; ++skipped) free_ids_.push_back(skipped);
  if (id >= copies_.size()) copies_.resize(id + 1);
  by_name_[segment.name] = id;
  ++sequences_[segment.sequence];
  if (segment.state == SegmentState::kConsuming) consuming_ = id;
  copies_[id] = Cow<Segment>::Make(std::move(segment));
}

void Segments::Remove(SegmentId id) {
  const Cow<Segment> segment = std::move(copies_[Checked(id)]);
  free_ids_.push_back(id);
  const SegmentId* named = by_name_.Find(segment->name);
  if (named != nullptr && *named == id) by_name_.Erase(segment->name);
  if (--sequences_[segment->sequence] == 0) sequences_.Erase(segment->sequence);
  if (consuming_ == id) consuming_.reset();
}

void Segments::ThrowUnknown(SegmentId id) {
  throw DamagedPage(fmt::format("the image is damaged: a key lives in the unknown segment {}", id));
}

}  // namespace epochal::state
