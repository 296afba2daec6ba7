#include "state/upsert/segments/segments.h"

#include <algorithm>

#include <fmt/core.h>

#include "state/upsert/keys/page.h"

namespace epochal::state {

SegmentInfo Describe(const Segment& segment) {
  return {.name = segment.name,
          .state = segment.state,
          .sequence = segment.sequence,
          .doc_count = segment.doc_count,
          .valid_doc_count = segment.valid.size(),
          .queryable_doc_count = segment.valid.size() - segment.tombstones.size(),
          .start_offset = segment.start_offset,
          .offset = segment.offset,
          .next = segment.next,
          .attributes = CopyOf(segment.attributes)};
}

DocBitmap QueryableDocs(const Segment& segment) {
  DocBitmap docs = *segment.valid.Flattened();
  segment.tombstones.ForEach([&docs](uint32_t doc) { docs.Remove(doc); });
  return docs;
}

SegmentId Segments::TakeId() {
  if (free_ids_->empty()) {
    EPOCHAL_CHECK(id_limit() < kSegmentIdLimit);
    return id_limit();
  }
  const SegmentId id = free_ids_->back();
  free_ids_.Mutable().pop_back();
  return id;
}

SegmentId Segments::Add(Segment segment) {
  if (const SegmentId* named = by_name_.Find(segment.name)) {
    outgoing_ = *named;
    Mutable(*named).outgoing = true;
  }
  const SegmentId id = TakeId();
  AddAt(id, std::move(segment));
  return id;
}

void Segments::AddAt(SegmentId id, Segment segment) {
  for (; id_limit() <= id; by_id_.Grow()) {
    if (id_limit() < id) free_ids_.Mutable().push_back(id_limit());
  }
  if (segment.outgoing) {
    outgoing_ = id;
  } else {
    by_name_[segment.name] = id;
  }
  ++sequences_[segment.sequence];
  if (segment.is_mutable()) mutable_ids_.Mutable().push_back(id);
  if (segment.state == SegmentState::kLoading) loading_ = id;
  by_id_.Mutable(id) = {Cow<Segment>::Make(std::move(segment))};
}

void Segments::StartOutline(const Segments& whole) {
  left_out_ = whole.size();
  for (const SegmentId id : whole.mutable_ids()) AddToOutline(whole[id]);
  if (whole.loading_) AddToOutline(whole[*whole.loading_]);
  if (whole.outgoing_) AddToOutline(whole[*whole.outgoing_]);
}

void Segments::AddToOutline(const Segment& segment) {
  if (segment.outgoing ? outgoing_.has_value() : by_name_.Find(segment.name) != nullptr) return;
  if (!segment.outgoing) --left_out_;
  AddAt(id_limit(), {.name = segment.name,
                     .state = segment.state,
                     .sequence = segment.sequence,
                     .outgoing = segment.outgoing,
                     .next = segment.next,
                     .start_offset = segment.start_offset,
                     .offset = segment.offset,
                     .doc_count = segment.doc_count,
                     .attributes = segment.attributes});
}

const SealedSummaries& Segments::Summarize(uint64_t& visited_copies, uint64_t& visited_docs) {
  for (SegmentId id = 0; id < id_limit(); ++id) {
    if (by_id_[id].summarized || !Has(id)) continue;
    by_id_.Mutable(id).summarized = true;
    ++visited_copies;
    const Segment& segment = (*this)[id];
    if (segment.state != SegmentState::kSealed || segment.outgoing) {
      summaries_.Erase(segment.name);
      continue;
    }
    visited_docs += segment.valid.size();
    const DocsSummary docs{segment.valid.size(), segment.valid.Fingerprint()};
    const DocsSummary* known = summaries_.Find(segment.name);
    if (known == nullptr || *known != docs) summaries_[segment.name] = docs;
  }
  return summaries_;
}

void Segments::Stop(SegmentId id, Next next) {
  Segment& segment = Mutable(id);
  segment.state = SegmentState::kCommitting;
  segment.next = next;
}

void Segments::SealLoading() {
  if (loading_) Mutable(*loading_).state = SegmentState::kSealed;
  loading_.reset();
}

void Segments::Remove(SegmentId id) {
  Erase(id);
  free_ids_.Mutable().push_back(id);
}

void Segments::Retire(SegmentId id) {
  Erase(id);
  retired_ids_.Mutable().push_back(id);
}

SegmentId Segments::Renumber(SegmentId id) {
  Segment segment = (*this)[id];
  Retire(id);
  const SegmentId fresh = TakeId();
  AddAt(fresh, std::move(segment));
  return fresh;
}

void Segments::Reclaim(absl::FunctionRef<bool(SegmentId)> is_named) {
  if (retired_ids_->empty()) return;
  std::vector<SegmentId>& retired = retired_ids_.Mutable();
  const auto unnamed = std::partition(retired.begin(), retired.end(), is_named);
  free_ids_.Mutable().insert(free_ids_.Mutable().end(), unnamed, retired.end());
  retired.erase(unnamed, retired.end());
}

void Segments::RetireUnused(SegmentId limit) {
  for (; id_limit() < limit; by_id_.Grow()) free_ids_.Mutable().push_back(id_limit());
  retired_ids_ = std::exchange(free_ids_, {});
}

void Segments::Erase(SegmentId id) {
  const Cow<Segment> segment = std::move(by_id_.Mutable(Checked(id)).copy);
  if (segment->is_mutable()) std::erase(mutable_ids_.Mutable(), id);
  if (segment->outgoing) {
    outgoing_.reset();
  } else {
    by_name_.Erase(segment->name);
  }
  summaries_.Erase(segment->name);  // A successor is still loading, so it has no summary yet.
  if (--sequences_[segment->sequence] == 0) sequences_.Erase(segment->sequence);
  if (loading_ == id) loading_.reset();
}

void Segments::ThrowUnknown(SegmentId id) {
  throw Damage(fmt::format("the image is damaged: a key lives in the unknown segment {}", id));
}

}  // namespace epochal::state
