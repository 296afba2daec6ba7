#include "tools/benchmarks/keyed_store.h"

#include "tools/benchmarks/replayers.h"
#include "tools/must.h"

namespace epochal::bench {

KeySource::KeySource(const Bench& bench, uint64_t first, uint64_t count) {
  const Load each_once{.records = bench.load.keys, .keys = bench.load.keys};
  for (uint64_t key = first; key < first + count; ++key) each_once.AppendKey(key, keys_);
}

std::string KeySource::Draw(uint64_t count) {
  std::string column;
  for (uint64_t i = 0; i < count; ++i)
    column += all().substr(random_() % size() * kKeyBytes, kKeyBytes);
  return column;
}

Records KeySource::InOrder(uint64_t first, uint64_t count, bool deleted) {
  return WithValues(all().substr(first * kKeyBytes, count * kKeyBytes), deleted);
}

Records KeySource::WithValues(std::string_view column, bool deleted) {
  Records records;
  for (size_t at = 0; at < column.size(); at += kKeyBytes) {
    records.Add({column.substr(at, kKeyBytes), NextValue(), deleted});
  }
  return records;
}

KeyedStore::KeyedStore(const Bench& bench, Options options)
    : scratch_(bench.directory), store_([&] {
        options.logger = [](Severity /*severity*/, std::string_view /*message*/) {};
        return Must(Store::Create(scratch_.path(), options));
      }()) {
  Must(store_->Commit(CreateTable{.table = kTable, .rewindable = true}));
}

void KeyedStore::Fill(uint32_t partition, KeySource& keys) const {
  constexpr uint64_t kSegmentKeys = 500'000;
  for (uint64_t first = 0; first < keys.size(); first += kSegmentKeys) {
    Must(store_->Commit(AddSegment{kTable, partition, fmt::format("sealed from {}", first),
                                   keys.InOrder(first, kSegmentKeys)}));
  }
  Must(store_->Commit(StartConsuming{kTable, partition, kSegment}));
  Require(Must(store_->GetPartition(kTable, partition)).key_count == keys.size(),
          "keys are missing");
}

void KeyedStore::AddRows(uint32_t partition, KeySource& source, std::string_view keys,
                         bool look_up) const {
  RowWriter rows = Must(store_->provisional().OpenRowWriter(kTable, partition, kSegment));
  uint64_t index = 0;
  for (size_t at = 0; at < keys.size(); at += kKeyBytes) {
    const std::string_view key = keys.substr(at, kKeyBytes);
    if (look_up && Must(rows.Find(key)) == nullptr) Require(false, "a key is missing");
    const Provisional<RowAdded> added = Must(rows.Add({key, source.NextValue()}));
    if (!added.result().won) Require(false, "a row lost");
    index = added.index();
  }
  Must(store_->AwaitDurable(index));
}

}  // namespace epochal::bench
