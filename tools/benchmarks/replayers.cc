#include "tools/benchmarks/replayers.h"

#include <sys/mman.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <span>

#include <absl/container/flat_hash_map.h>

#include "epochal/store.h"
#include "replay/recovery/recover.h"
#include "state/upsert/layers/entry_scan.h"
#include "tools/benchmarks/meters.h"
#include "tools/must.h"

namespace epochal::bench {
namespace {

constexpr size_t kBatchesPerCommit = 256;

AddRecords BatchAt(const Load& load, uint64_t first) {
  AddRecords batch{.table = kTable,
                   .partition = static_cast<uint32_t>(first / kBatch % load.partitions),
                   .segment = kSegment};
  std::string key;
  for (uint64_t record = first; record < first + kBatch; ++record) {
    key.clear();
    load.AppendKey(record, key);
    if (load.string_values) {
      batch.records.Add({key, std::to_string(1'000'000'000'000 + record)});
    } else {
      batch.records.Add({key, static_cast<int64_t>(record)});
    }
  }
  return batch;
}

class FlatTable {
 public:
  explicit FlatTable(uint64_t keys) : size_(keys * 2) {
    void* memory =
        mmap(nullptr, bytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    Require(memory != MAP_FAILED, "no memory for the flat table");
    madvise(memory, bytes(), MADV_HUGEPAGE);
    slots_ = static_cast<Slot*>(memory);
  }
  FlatTable(const FlatTable&) = delete;
  FlatTable& operator=(const FlatTable&) = delete;
  ~FlatTable() { munmap(slots_, bytes()); }

  void Fill(std::string_view column) {
    constexpr uint64_t kAhead = 32;
    const uint64_t records = column.size() / kKeyBytes;
    for (uint64_t record = 0; record < records; ++record) {
      if (record + kAhead < records)
        __builtin_prefetch(&slots_[Home(KeyAt(column, record + kAhead))], 1);
      const Key key = KeyAt(column, record);
      uint64_t at = Home(key);
      while (slots_[at].row.segment != 0 &&
             (slots_[at].key[0] != key[0] || slots_[at].key[1] != key[1])) {
        at = at + 1 == size_ ? 0 : at + 1;
      }
      if (record >= slots_[at].row.value) slots_[at] = {key, Row::Of(record)};
    }
  }

  Contents contents() const {
    Contents contents;
    for (const Slot& slot : std::span(slots_, size_)) {
      if (slot.row.segment != 0) contents.Add(journal::BytesOf(slot.key), slot.row.value);
    }
    return contents;
  }

 private:
  using Key = std::array<uint64_t, 2>;
  struct Slot {
    Key key;
    Row row;
  };

  static Key KeyAt(std::string_view column, uint64_t record) {
    return journal::Load<Key>(column.data() + record * kKeyBytes);
  }
  uint64_t Home(Key key) const {
    const auto product =
        static_cast<__uint128_t>(key[0] ^ 0x9E3779B97F4A7C15) * (key[1] ^ 0xBF58476D1CE4E5B9);
    const auto hash = static_cast<uint64_t>(product ^ product >> 64);
    return static_cast<__uint128_t>(hash) * size_ >> 64;
  }
  size_t bytes() const { return size_ * sizeof(Slot); }

  const uint64_t size_;
  Slot* slots_;
};

}  // namespace

void WriteJournal(const Load& load, const std::string& directory, int level) {
  const auto store = Must(Store::Create(directory, {.level = level, .auto_checkpoint = false}));
  CreateTable table{kTable, load.string_values ? ComparisonType::kString : ComparisonType::kLong};
  if (load.partial) {
    table.upsert = UpsertMode::kPartial;
    table.consistency = Consistency::kProtected;
  }
  std::vector<Operation> operations = {table};
  if (load.sealed > 0)
    operations.emplace_back(AddSegment{.table = kTable, .segment = "first", .more = true});
  for (uint32_t i = 0; i < load.partitions; ++i)
    operations.emplace_back(StartConsuming{kTable, i, kSegment});
  for (uint64_t first = 0; first < load.records; first += kBatch) {
    AddRecords batch = BatchAt(load, first);
    if (first < load.sealed) {
      operations.emplace_back(ContinueSegment{kTable, 0, "first", std::move(batch.records),
                                              first + kBatch < load.sealed});
    } else {
      operations.emplace_back(std::move(batch));
    }
    if (operations.size() < kBatchesPerCommit && first + kBatch < load.records) continue;
    Must(store->CommitAll(operations).back());
    operations.clear();
  }
}

Replayed ReplayJournal(const std::string& directory) {
  const MemoryMeter memory;
  const Stopwatch watch;
  const replay::Recovery recovery = Must(
      replay::Recover(journal::Disk(), directory, {.from = replay::RecoveryRequest::From::kStart}));
  return {watch.seconds(), ContentsOf(recovery.state), memory.peak_bytes()};
}

Replayed FillFlatTable(std::string_view column, uint64_t keys) {
  const MemoryMeter memory;
  const Stopwatch watch;
  FlatTable table(keys);
  table.Fill(column);
  return {watch.seconds(), table.contents(), memory.peak_bytes()};
}

Replayed FillHashMap(std::string_view column, uint64_t keys) {
  const MemoryMeter memory;
  const Stopwatch watch;
  absl::flat_hash_map<std::string, Row> map(keys * 8 / 7);
  for (uint64_t record = 0; record < column.size() / kKeyBytes; ++record) {
    Row& row = map[absl::string_view(&column[record * kKeyBytes], kKeyBytes)];
    if (record >= row.value) row = Row::Of(record);
  }
  Replayed replayed{watch.seconds(), {}, memory.peak_bytes()};
  for (const auto& [key, row] : map) replayed.contents.Add(key, row.value);
  return replayed;
}

Result ApplyInMemory(const schema::Encoded& operation, state::State& state) {
  state::Prepared prepared;
  uint64_t work = 0;
  Must(state::Prepare(operation, state.key_seed, prepared));
  return Must(state::Apply(prepared, state, work));
}

std::string EpochalBinary() {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename("epochal");
}

Contents ContentsOf(const state::State& state) {
  Contents contents;
  for (const auto& table : state.tables) {
    for (const auto& partition : table.second->partitions) {
      state::ForEachEntry(*partition.second, [&](state::Entry entry, state::Role role) {
        if (role == state::Role::kCurrent) contents.Add(entry.key(), entry.location().value.bits);
      });
    }
  }
  return contents;
}

}  // namespace epochal::bench
