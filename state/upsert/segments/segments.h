// The segments of one partition.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "epochal/values.h"
#include "state/attributes.h"
#include "state/cow/cow_map.h"
#include "state/cow/cow_vector.h"
#include "state/cow/name.h"
#include "state/upsert/keys/entry.h"
#include "state/upsert/segments/ledger.h"

namespace epochal::state {

// One copy of a segment. `name`, `state`, `sequence` and `outgoing` change only through Segments.
struct Segment {
  std::string name;
  SegmentState state = SegmentState::kSealed;
  uint64_t sequence = 0;
  bool outgoing = false;  // A loading copy has taken over its name.
  Next next = Next::kBuild;
  uint64_t start_offset = 0;
  uint64_t offset = 0;
  uint32_t doc_count = 0;
  uint32_t key_count = 0;  // The keys that live here. Releasing a copy without any needs no scan.
  uint32_t previous_count = 0;  // The previous locations that point here. 0 needs no scan.
  DocSet valid{};               // The docs of the keys that live here, and of expired keys.
  DocSet tombstones{};          // The valid docs that are tombstones.
  AttributeMap attributes{};
  Cow<Ledger> ledger{};  // Only in a layered partition.

  // The memory of its bitmaps and its ledger.
  size_t doc_bytes() const { return valid.bytes() + tombstones.bytes() + ledger->bytes(); }

  bool is_mutable() const {
    return state == SegmentState::kConsuming || state == SegmentState::kCommitting;
  }
};

SegmentInfo Describe(const Segment& segment);

// The segment's valid docs without the tombstones.
DocBitmap QueryableDocs(const Segment& segment);

// What a report says of a sealed segment's valid docs.
struct DocsSummary {
  uint32_t count = 0;
  uint64_t fingerprint = 0;

  bool operator==(const DocsSummary&) const = default;
};
using SealedSummaries = CowMap<Name, DocsSummary>;

// All copies of a partition's segments, without their keys. Copying this object takes O(1).
class Segments {
 public:
  // by_name() and size() leave out the outgoing copy.
  const CowMap<std::string, SegmentId>& by_name() const { return by_name_; }
  size_t size() const { return by_name_.size() + left_out_; }

  // The consuming and committing copies, including an outgoing one.
  const std::vector<SegmentId>& mutable_ids() const { return *mutable_ids_; }

  std::optional<SegmentId> loading() const { return loading_; }
  std::optional<SegmentId> outgoing() const { return outgoing_; }

  // One more than the highest sequence, or 0 if there are no segments.
  uint64_t NextSequence() const { return sequences_.empty() ? 0 : sequences_.back().first + 1; }

  // An id comes from a stored page, so these accessors throw Damage if it names no copy.
  SegmentId Checked(SegmentId id) const {
    Share(id);
    return id;
  }
  const Segment& operator[](SegmentId id) const { return *Share(id); }
  const Cow<Segment>& Share(SegmentId id) const {
    const Cow<Segment>* copy = id < id_limit() ? &by_id_[id].copy : nullptr;
    if (copy == nullptr || copy->empty()) [[unlikely]] {
      ThrowUnknown(id);
    }
    return *copy;
  }
  Segment& Mutable(SegmentId id) {
    Slot& slot = by_id_.Mutable(Checked(id));
    slot.summarized = false;
    return slot.copy.Mutable();
  }

  // These two spare the next report a visit.
  AttributeMap& MutableAttributes(SegmentId id) {
    return by_id_.Mutable(Checked(id)).copy.Mutable().attributes;
  }
  Ledger& MutableLedger(SegmentId id) {
    return by_id_.Mutable(Checked(id)).copy.Mutable().ledger.Mutable();
  }

  // Null if no copy has the id.
  const Segment* Find(SegmentId id) const {
    if (id >= id_limit()) return nullptr;
    const Cow<Segment>& copy = by_id_[id].copy;
    return copy.empty() ? nullptr : &*copy;
  }

  // In a layered partition, the bitmaps say what an entry is, wherever it is kept.
  Role RoleOf(Entry entry) const {
    const Segment* segment = Find(entry.segment());
    if (segment == nullptr) return Role::kGone;
    const uint32_t doc = entry.doc();
    if (segment->key_count == segment->doc_count && doc < segment->doc_count) return Role::kCurrent;
    if (segment->valid.Contains(doc)) {
      const bool some_expired = segment->valid.size() != segment->key_count;
      return some_expired && segment->ledger->expired.Contains(doc) ? Role::kGone : Role::kCurrent;
    }
    const bool remembered =
        segment->previous_count > 0 && segment->ledger->remembered.docs.Contains(doc);
    return remembered ? Role::kPrevious : Role::kGone;
  }

  // A loop of these lets the cache misses of many calls of RoleOf overlap.
  void PrefetchRole(Entry entry) const {
    if (const Segment* segment = Find(entry.segment())) segment->valid.Prefetch(entry.doc());
  }

  // Returns the sealed segments' summaries. Visits only the copies that have changed since the last
  // call, and adds them to `visited_copies` and their valid docs to `visited_docs`.
  const SealedSummaries& Summarize(uint64_t& visited_copies, uint64_t& visited_docs);

  // Visits every copy with its id, by name, and an outgoing one before its successor.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (const auto& [name, id] : by_name_) {
      if (outgoing_ && id == loading_) visit(*outgoing_, (*this)[*outgoing_]);
      visit(id, (*this)[id]);
    }
  }

  // Adds a copy of a segment. An existing copy of the same name becomes outgoing.
  SegmentId Add(Segment segment);
  // Adds a copy under a given id, for loading an image, whose ids ascend.
  void AddAt(SegmentId id, Segment segment);

  // Make this empty object an outline of `whole`, as state/outline.h defines it. It starts with the
  // copies that are mutable, loading or outgoing. Adding a copy again does nothing.
  void StartOutline(const Segments& whole);
  void AddToOutline(const Segment& segment);

  void Stop(SegmentId id, Next next);
  void SealLoading();
  void Remove(SegmentId id);

  // For a layered partition, whose entries may outlive their copy. Retire is Remove, but the id is
  // not given out again until Reclaim has found it unnamed. Renumber moves a mutable copy to a new
  // id, which it returns, and retires the old one.
  void Retire(SegmentId id);
  SegmentId Renumber(SegmentId id);
  void Reclaim(absl::FunctionRef<bool(SegmentId)> is_named);

  // After loading an image: retires every id below `limit` that no copy has.
  void RetireUnused(SegmentId limit);

  SegmentId id_limit() const { return by_id_.size(); }
  bool Has(SegmentId id) const { return Find(id) != nullptr; }

 private:
  struct Slot {
    Cow<Segment> copy;        // Empty if the id is free.
    bool summarized = false;  // Whether `summaries_` has taken in the copy's last change.
  };

  [[noreturn]] static void ThrowUnknown(SegmentId id);

  SegmentId TakeId();
  void Erase(SegmentId id);

  CowVector<Slot> by_id_;
  Cow<std::vector<SegmentId>> free_ids_;
  Cow<std::vector<SegmentId>> retired_ids_;
  Cow<std::vector<SegmentId>> mutable_ids_;
  CowMap<std::string, SegmentId> by_name_;
  CowMap<uint64_t, uint32_t> sequences_;  // How many copies have each sequence.
  SealedSummaries summaries_;
  std::optional<SegmentId> loading_;
  std::optional<SegmentId> outgoing_;
  size_t left_out_ = 0;  // The segments that an outline lacks.
};

}  // namespace epochal::state
