#include "state/upsert/layers/entry_scan.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "state/upsert/keys/hash_functions.h"

namespace epochal::state {
namespace {

// What one step takes from each map and each piece. With the lists, a step then fits a core's
// cache.
constexpr uint64_t kStepBytes = uint64_t{256} << 10;

uint64_t EndOfStepIn(const KeyMap& map, uint64_t begin) {
  uint64_t end = begin;
  for (uint64_t bytes = 0; bytes < kStepBytes && end < PositionRange::kEnd;) {
    const PageShape& shape = map.PageOf({.position = static_cast<uint32_t>(end)}).shape();
    bytes += shape.live_bytes;
    end = shape.end();
  }
  return end;
}

// The first bucket after `bucket` that the set treats otherwise.
size_t NextChange(const BucketSet& buckets, size_t bucket) {
  size_t next = bucket + 1;
  while (next < buckets.size() && buckets[next] == buckets[bucket]) ++next;
  return next;
}

bool Precedes(const ScannedEntry& a, const ScannedEntry& b) {
  if (a.hash.position != b.hash.position) return a.hash.position < b.hash.position;
  return std::tuple(a.entry.key(), a.role) < std::tuple(b.entry.key(), b.role);
}

}  // namespace

EntryScan::EntryScan(const Partition& partition, ScanScope scope)
    : partition_(partition), scope_(std::move(scope)), position_(scope_.range.begin) {
  const auto add = [this](const KeyMap& map, Role role) {
    if (map.size() > 0) maps_.emplace_back(&map, role);
  };
  const Layers* layers = partition.layers ? &*partition.layers : nullptr;
  const bool exact = layers == nullptr || layers->IsExact();
  add(partition.keys, exact ? Role::kCurrent : Role::kGone);
  if (scope_.previous || !exact) add(partition.previous, exact ? Role::kPrevious : Role::kGone);
  if (layers == nullptr) return;
  if (!layers->lower.empty()) {
    add(layers->lower->keys, Role::kGone);
    add(layers->lower->previous, Role::kGone);
  }
  const bool reads_runs = scope_.source == ScanScope::Source::kAll && !layers->IsResident();
  only_unsaved_ = reads_runs || scope_.source == ScanScope::Source::kUnsaved;
  if (!reads_runs) return;
  for (const Piece& piece : *layers->pieces) {
    if (!scope_.wants_piece || scope_.wants_piece(piece)) pieces_.push_back(&piece);
  }
}

bool EntryScan::Next() {
  gathered_.clear();
  sorted_.clear();
  if (position_ >= scope_.range.end) return false;
  const PositionRange range{position_, EndOfStep()};
  for (const auto& [map, role] : maps_) GatherMap(*map, role, range);
  buffers_.resize(pieces_.size());
  auto buffer = buffers_.begin();
  for (const Piece* piece : pieces_) {
    if (piece->buckets[range.begin >> PositionRange::kBucketShift])
      GatherPiece(*piece, range, *buffer++);
  }
  Sort(range);
  position_ = range.end;
  return true;
}

// Within a step, each piece counts for all buckets or for none.
uint64_t EntryScan::EndOfStep() const {
  uint64_t end = scope_.range.end;
  for (const auto& [map, role] : maps_) end = std::min(end, EndOfStepIn(*map, position_));
  const size_t bucket = position_ >> PositionRange::kBucketShift;
  for (const Piece* piece : pieces_) {
    if (piece->buckets[bucket])
      end = std::min(end, piece->stored->EndOfStep(position_, kStepBytes));
  }
  if (end <= PositionRange::OfBuckets(bucket, bucket + 1).end) return end;
  for (const Piece* piece : pieces_) {
    end = std::min(end, PositionRange::OfBuckets(0, NextChange(piece->buckets, bucket)).end);
  }
  return end;
}

[[gnu::flatten]] void EntryScan::GatherMap(const KeyMap& map, Role role, PositionRange range) {
  const Segments& segments = partition_.segments;
  for (uint64_t at = range.begin; at < range.end;) {
    const Page& page = map.PageOf({.position = static_cast<uint32_t>(at)});
    at = page.shape().end();
    scanned_bytes_ += page.bytes().size();
    page.ForEach([&](Entry entry) {
      if (only_unsaved_) {
        const Segment* segment = segments.Find(entry.segment());
        if (segment == nullptr || entry.doc() < segment->ledger->saved_docs) return;
      }
      Gather(entry, role, range);
    });
  }
}

[[gnu::flatten]] void EntryScan::GatherPiece(const Piece& piece, PositionRange range,
                                             std::string& buffer) {
  piece.stored->ReadBlocks(range, buffer, [&](std::string_view block) {
    scanned_bytes_ += block.size();
    const bool strings = partition_.type == ComparisonType::kString;
    if (!scope_.wants) {
      piece.ForEachIn(block, strings,
                      [&](Entry entry) { partition_.segments.PrefetchRole(entry); });
    }
    piece.ForEachIn(block, strings, [&](Entry entry) { Gather(entry, Role::kGone, range); });
  });
}

void EntryScan::Gather(Entry entry, Role role, PositionRange range) {
  if (scope_.wants && !scope_.wants(entry)) return;
  if (role == Role::kGone) role = partition_.segments.RoleOf(entry);
  if (role == Role::kGone || (role == Role::kPrevious && !scope_.previous)) return;
  const KeyHash hash = CompleteHash(entry.key(), PlainHash(entry.key()), partition_.keys.seed());
  if (range.Contains(hash.position)) gathered_.push_back({hash, entry, role});
}

// Positions are spread evenly, so a counting sort by their leading bits leaves little to do. Copies
// of an entry end up side by side, and one of them stays.
void EntryScan::Sort(PositionRange range) {
  if (gathered_.empty()) return;
  const int shift = std::max<int>(0, static_cast<int>(std::bit_width(range.end - range.begin - 1)) -
                                         static_cast<int>(std::bit_width(gathered_.size())) - 1);
  const auto cell_of = [&](const ScannedEntry& e) {
    return (e.hash.position - range.begin) >> shift;
  };
  counts_.assign(((range.end - range.begin - 1) >> shift) + 2, 0);
  for (const ScannedEntry& entry : gathered_) ++counts_[cell_of(entry) + 1];
  const uint32_t fullest = *std::max_element(counts_.begin(), counts_.end());
  std::partial_sum(counts_.begin(), counts_.end(), counts_.begin());
  sorted_.resize(gathered_.size());
  for (const ScannedEntry& entry : gathered_) sorted_[counts_[cell_of(entry)]++] = entry;

  constexpr uint32_t kFewEnoughToInsert = 32;
  if (fullest > kFewEnoughToInsert) std::sort(sorted_.begin(), sorted_.end(), Precedes);
  for (auto next = sorted_.begin(); next != sorted_.end(); ++next) {
    for (auto at = next; at != sorted_.begin() && Precedes(*at, at[-1]); --at)
      std::swap(*at, at[-1]);
  }
  const auto same = [](const ScannedEntry& a, const ScannedEntry& b) {
    return a.hash.position == b.hash.position && a.entry.IsCopyOf(b.entry);
  };
  if (maps_.size() > 1)
    sorted_.erase(std::unique(sorted_.begin(), sorted_.end(), same), sorted_.end());
}

void ForEachEntry(const Partition& partition, absl::FunctionRef<void(Entry, Role)> visit) {
  if (partition.is_flat()) {
    partition.keys.ForEach([&](Entry entry) { visit(entry, Role::kCurrent); });
    partition.previous.ForEach([&](Entry entry) { visit(entry, Role::kPrevious); });
    return;
  }
  for (EntryScan scan(partition); scan.Next();) {
    for (const ScannedEntry& each : scan.entries()) visit(each.entry, each.role);
  }
}

}  // namespace epochal::state
