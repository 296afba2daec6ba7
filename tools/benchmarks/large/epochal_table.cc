#include <thread>

#include "tools/benchmarks/large/table.h"
#include "tools/benchmarks/load.h"
#include "tools/must.h"

namespace epochal::bench {
namespace {

constexpr const char* kConsuming = "consuming";

Records RecordsOf(std::string_view keys, uint64_t value) {
  Records records;
  for (; !keys.empty(); keys.remove_prefix(kKeyBytes)) {
    records.Add({keys.substr(0, kKeyBytes), static_cast<int64_t>(value++)});
  }
  return records;
}

}  // namespace

EpochalTable::EpochalTable(const std::string& directory, const Options& options,
                           uint64_t segment_keys)
    : store_(Must(Store::Open(directory, options))), segment_keys_(segment_keys) {
  if (Must(store_->GetIndex()) == 0) Must(store_->Commit(CreateTable{kName}));
}

void EpochalTable::Load(std::string_view keys, uint64_t value) {
  const std::string segment = SegmentName(value / segment_keys_);
  const bool more = (value + keys.size() / kKeyBytes) % segment_keys_ != 0;
  if (value % segment_keys_ == 0) {
    Must(store_->provisional().Commit(AddSegment{
        .table = kName, .segment = segment, .records = RecordsOf(keys, value), .more = more}));
  } else {
    Must(store_->provisional().Commit(ContinueSegment{
        .table = kName, .segment = segment, .records = RecordsOf(keys, value), .more = more}));
  }
}

void EpochalTable::Update(std::string_view keys, uint64_t value) {
  if (!std::exchange(consuming_, true)) {
    const absl::Status started = store_->Commit(StartConsuming{kName, 0, kConsuming}).status();
    if (ErrorOf(started) != Error::kExists) Must(started);
  }
  const auto added =
      Must(store_->provisional().Commit(AddRecords{kName, 0, kConsuming, RecordsOf(keys, value)}));
  Require(added.result().out_of_order == 0, "an update has lost");
}

void EpochalTable::Rest() {
  Must(store_->AwaitDurable(Must(store_->provisional().GetIndex())));
  while (Must(store_->GetMetrics()).merge_due_bytes > 0) {
    Must(store_->Health());
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

uint64_t EpochalTable::ValueOf(std::string_view key) {
  return std::get<int64_t>(Must(store_->FindKey(kName, 0, key)).value().value);
}

}  // namespace epochal::bench
