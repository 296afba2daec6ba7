// The segments of one partition.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "epochal/values.h"
#include "state/cow_map.h"
#include "state/upsert/doc_set.h"
#include "state/upsert/entry.h"

namespace epochal::state {

// One copy of a segment. Its name, state and sequence change only through Segments.
struct Segment {
  std::string name;
  SegmentState state = SegmentState::kSealed;
  uint64_t sequence = 0;
  uint64_t start_offset = 0;
  uint64_t offset = 0;
  uint32_t doc_count = 0;
  uint32_t key_count = 0;  // The keys that live here. Releasing a copy without any needs no scan.
  DocSet valid;
  DocSet tombstones;  // Among the valid docs.
};

SegmentInfo Describe(const Segment& segment);

class Segments {
 public:
  const CowMap<std::string, SegmentId>& by_name() const { return by_name_; }
  std::optional<SegmentId> consuming() const { return consuming_; }
  size_t size() const { return by_name_.size(); }

  // One more than the highest, or 0.
  uint64_t NextSequence() const { return sequences_.empty() ? 0 : sequences_.back().first + 1; }

  // An id comes from a stored page, so these throw DamagedPage if it names no copy.
  SegmentId Checked(SegmentId id) const {
    if (!Has(id)) [[unlikely]] {
      ThrowUnknown(id);
    }
    return id;
  }
  const Segment& operator[](SegmentId id) const { return *copies_[Checked(id)]; }
  Cow<Segment> Snapshot(SegmentId id) const { return copies_[Checked(id)]; }
  Segment& Mutable(SegmentId id) { return copies_[Checked(id)].Mutable(); }

  // Adds a copy, which takes over its name from any other.
  SegmentId Add(Segment segment);
  // The same for an image, which gives ids in ascending order.
  void AddAt(SegmentId id, Segment segment);

  void Remove(SegmentId id);

  SegmentId id_limit() const { return copies_.size(); }
  bool Has(SegmentId id) const { return id < copies_.size() && !copies_[id].empty(); }

 private:
  [[noreturn]] static void ThrowUnknown(SegmentId id);

  std::vector<Cow<Segment>> copies_;  // By id.
  std::vector<SegmentId> free_ids_;
  CowMap<std::string, SegmentId> by_name_;
  CowMap<uint64_t, uint32_t> sequences_;  // How many copies have each.
  std::optional<SegmentId> consuming_;
};

}  // namespace epochal::state
