#include "replay/runs/run_piece.h"

#include <array>
#include <chrono>

#include "base/boundaries.h"
#include "state/upsert/keys/key_window.h"

namespace epochal::replay {
namespace {

using state::KeyHash;
using state::PositionRange;

// The page cache answers in a microsecond or two, and no disk this soon.
constexpr std::chrono::microseconds kDiskLatency{20};

}  // namespace

RunPiece::RunPiece(std::shared_ptr<const RunFile> file, Extent directory,
                   std::shared_ptr<MemoryBudget> budget)
    : file_(std::move(file)), extent_(directory), budget_(std::move(budget)), arena_(*budget_) {
  budget_->Register(*this);
}

RunPiece::~RunPiece() {
  budget_->Unregister(*this);
  const std::unique_ptr<Sections> sections(sections_);
  if (sections != nullptr) budget_->CountCached(-static_cast<int64_t>(sections->memory_bytes()));
}

absl::Status RunPiece::damage() const {
  const MutexLock lock(mutex_);
  return damage_.ok() ? file_->fault() : damage_;
}

void RunPiece::Throw(const absl::Status& failure) const {
  if (absl::IsDataLoss(failure)) {
    const MutexLock lock(mutex_);
    damage_.Update(failure);
  }
  throw ReadFailure(failure);
}

void RunPiece::ThrowMalformed() const {
  Throw(file_->Damaged(extent_.offset, "the piece that ends there has an entry that does not fit"));
}

RunPiece::Sections& RunPiece::sections() const {
  Sections* known = sections_.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  auto read = std::make_unique<Sections>();
  read->directory = OrThrow(PieceDirectory::Read(*file_, extent_));
  read->indexes = std::vector<std::atomic<const char*>>(read->directory.rows().size());
  for (const SectionRow& row : read->directory.rows()) {
    read->index_room += IndexArena::RoomFor(row.index_bytes());
  }
  if (!sections_.compare_exchange_strong(known, read.get())) return *known;
  budget_->CountCached(static_cast<int64_t>(read->memory_bytes()));
  return *read.release();
}

const char* RunPiece::LoadIndex(size_t section, std::string& buffer) const {
  Sections& all = sections();
  if (const char* cached = all.indexes[section].load(std::memory_order_acquire)) return cached;
  const SectionRow& row = all.directory.rows()[section];
  const char* body = OrThrow(ReadIndex(*file_, row, buffer));
  const MutexLock lock(mutex_);
  std::atomic<const char*>& cached = all.indexes[section];
  if (cached == nullptr) cached = arena_.Keep({body, row.index_bytes()}, all.index_room);
  return cached == nullptr ? body : cached.load();
}

void RunPiece::LoadIndexes(absl::FunctionRef<bool()> go_on) const {
  constexpr size_t kAtOnce = 128;
  Sections& all = sections();
  const std::vector<SectionRow>& rows = all.directory.rows();
  std::string buffer;
  for (size_t begin = 0; begin < rows.size() && go_on(); begin += kAtOnce) {
    const size_t end = std::min(begin + kAtOnce, rows.size());
    const ReaderLock lock(cache_mutex_);
    for (size_t section = begin; section < end; ++section) {
      if (all.indexes[section] == nullptr) Announce(rows[section].index());
    }
    for (size_t section = begin; section < end; ++section) {
      if (LoadIndex(section, buffer) != all.indexes[section]) return;
    }
  }
}

void RunPiece::DropUnlessUsed() {
  if (used_.exchange(false)) return;
  const WriterLock lock(cache_mutex_);
  Sections* all = sections_;
  if (all == nullptr) return;
  for (std::atomic<const char*>& index : all->indexes) index = nullptr;
  const MutexLock arena_lock(mutex_);
  arena_.Clear();
}

void RunPiece::Locate(std::span<const KeyHash> keys, std::span<Extent> blocks) const {
  if (!used_.load(std::memory_order_relaxed)) used_ = true;
  {
    const ReaderLock lock(cache_mutex_);
    if (LocateHeld(keys, blocks)) return;
  }
  budget_->MakeCacheRoom();
}

// Each step has a loop of its own, so that the keys' cache misses overlap.
bool RunPiece::LocateHeld(std::span<const KeyHash> keys, std::span<Extent> blocks) const {
  const Sections& all = sections();
  const std::vector<SectionRow>& rows = all.directory.rows();
  struct Lookup {
    size_t section;
    const char* index;
    FilterProbe probe;
  };
  std::array<Lookup, state::KeyProbe::kMaxSize> lookups;
  for (size_t i = 0; i < keys.size(); ++i) {
    lookups[i].section = all.directory.GuessSection(keys[i].position);
    __builtin_prefetch(&rows[lookups[i].section]);
    __builtin_prefetch(&all.indexes[lookups[i].section]);
  }
  for (size_t i = 0; i < keys.size(); ++i) {
    lookups[i].section = all.directory.SectionFor(keys[i].position, lookups[i].section);
  }
  size_t uncached = 0;
  for (size_t i = 0; i < keys.size(); ++i) {
    Lookup& lookup = lookups[i];
    lookup.index = nullptr;
    blocks[i] = {};
    if (lookup.section == rows.size()) continue;
    const SectionRow& row = rows[lookup.section];
    lookup.probe = FilterProbe(keys[i], row.filter_lines);
    lookup.index = all.indexes[lookup.section].load(std::memory_order_acquire);
    if (lookup.index != nullptr) {
      __builtin_prefetch(SectionIndex(row, lookup.index).LineOf(lookup.probe));
    } else if (uncached++ > 0) {
      Announce(row.index());
    }
  }
  for (Lookup& lookup : std::span(lookups).first(keys.size())) {
    if (lookup.index == nullptr) continue;
    const SectionRow& row = rows[lookup.section];
    const SectionIndex index(row, lookup.index);
    if (!index.MayHave(lookup.probe)) {
      lookup.section = rows.size();
      continue;
    }
    for (size_t at = 0; at < size_t{8} * row.blocks; at += state::kCacheLine)
      __builtin_prefetch(index.fences() + at);
  }
  bool had_room = true;
  std::string buffer;
  for (size_t i = 0; i < keys.size(); ++i) {
    const Lookup& lookup = lookups[i];
    if (lookup.section == rows.size()) continue;
    const char* body = lookup.index != nullptr ? lookup.index : LoadIndex(lookup.section, buffer);
    had_room = had_room && body == all.indexes[lookup.section].load(std::memory_order_relaxed);
    const SectionIndex index(rows[lookup.section], body);
    if (index.MayHave(lookup.probe)) blocks[i] = index.ExtentOf(index.BlockFor(keys[i].position));
  }
  return had_room;
}

bool RunPiece::ReadBlock(Extent block, std::string& buffer, std::string_view& entries) const {
  const auto start = std::chrono::steady_clock::now();
  entries = OrThrow(file_->ReadChunk(block, buffer));
  return std::chrono::steady_clock::now() - start > kDiskLatency;
}

void RunPiece::ReadBlocks(PositionRange range, std::string& buffer,
                          absl::FunctionRef<void(std::string_view)> visit) const {
  const PieceDirectory& directory = sections().directory;
  const std::vector<SectionRow>& rows = directory.rows();
  const size_t first = directory.SectionFor(range.begin);
  if (first == rows.size()) return;
  const size_t last = std::min(directory.SectionFor(range.end - 1), rows.size() - 1);

  // One read takes all the blocks, and with them the indexes of the sections before the last. A
  // scan leaves the cache alone.
  std::string first_buffer;
  std::string last_buffer;
  const SectionIndex tail(rows[last], OrThrow(ReadIndex(*file_, rows[last], last_buffer)));
  const SectionIndex head =
      first == last
          ? tail
          : SectionIndex(rows[first], OrThrow(ReadIndex(*file_, rows[first], first_buffer)));
  const size_t first_block = head.BlockFor(range.begin);
  const size_t last_block = tail.BlockFor(range.end - 1);
  const uint64_t begin = head.ExtentOf(first_block).offset;
  const uint64_t end = tail.ExtentOf(last_block).offset + tail.ExtentOf(last_block).size;
  const std::string_view bytes = OrThrow(file_->Read({begin, end - begin}, buffer));
  if (first != last) Announce({end, 2 * (end - begin)});
  const auto chunk_at = [&](Extent extent) {
    if (extent.offset < begin || extent.offset + extent.size > end) ThrowMalformed();
    return bytes.substr(extent.offset - begin, extent.size);
  };
  for (size_t section = first; section <= last; ++section) {
    const SectionRow& row = rows[section];
    const SectionIndex index =
        section == last
            ? tail
            : SectionIndex(row, OrThrow(CheckIndex(*file_, row, chunk_at(row.index()))));
    const size_t end_block = section == last ? last_block + 1 : row.blocks;
    for (size_t block = section == first ? first_block : 0; block < end_block; ++block) {
      const Extent extent = index.ExtentOf(block);
      visit(OrThrow(file_->BodyOf(chunk_at(extent), extent.offset)));
    }
  }
}

uint64_t RunPiece::EndOfStep(uint64_t begin, uint64_t bytes) const {
  const PieceDirectory& directory = sections().directory;
  const std::vector<SectionRow>& rows = directory.rows();
  const size_t first = directory.SectionFor(begin);
  size_t last = first;
  while (last + 1 < rows.size() && rows[last + 1].index_offset - rows[first].index_offset < bytes)
    ++last;
  return last + 1 >= rows.size() ? PositionRange::kEnd : uint64_t{rows[last].last_position} + 1;
}

}  // namespace epochal::replay
