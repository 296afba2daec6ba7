#include "replay/recovery/replayer.h"

#include "base/boundaries.h"
#include "replay/recovery/journaled_operation.h"
#include "replay/upkeep/spiller.h"

namespace epochal::replay {
namespace {

// A batch keeps its memory for the next use, since fresh memory is slow. An ordinary one takes less
// than this.
constexpr size_t kKeptBatchBytes = size_t{6} << 20;

// A vector of hashes of at least this size is worth moving to the operation that needs it.
constexpr size_t kLargeBytes = size_t{64} << 10;

size_t RoomOf(const std::vector<state::RecordHash>& hashes) {
  return hashes.capacity() * sizeof(state::RecordHash);
}

// With operations of many megabytes, a full ring would be large, and no faster.
constexpr size_t kMaxBytesAhead = size_t{24} << 20;

}  // namespace

Replayer::Replayer(const journal::Journal& journal, const journal::Range& range,
                   state::State& state, Progress progress)
    : reader_(journal.Read(range)),
      state_(state),
      key_seed_(state.key_seed),
      slabs_(SlabMemory::Of(state)),
      spiller_(std::make_unique<Spiller>(state)),
      goal_(journal.acknowledged()),
      progress_(std::move(progress)),
      thread_([this] { ReadAhead(); }) {}

Replayer::~Replayer() { Finish(); }

const journal::Cursor& Replayer::Finish() {
  {
    const MutexLock lock(mutex_);
    stopping_ = true;
  }
  changed_.NotifyAll();
  if (thread_.joinable()) thread_.join();
  return *reader_;
}

absl::Status Replayer::RunTo(uint64_t index, const Visitor& visit) {
  while (state_.index < index) {
    Batch& batch = CurrentBatch();
    while (applied_in_batch_ < batch.size && state_.index < index) {
      RETURN_IF_ERROR(spiller_->Tend(counts_.work));
      ASSIGN_OR_RETURN(const bool merged, visit ? false : ApplyMerged(batch, index));
      if (!merged) RETURN_IF_ERROR(ApplyOne(batch, visit));
    }
    if (state_.index == index) break;
    if (batch.last) return batch.status;
    ReleaseBatch(batch);
    if (progress_) progress_(state_.index, std::max(goal_, state_.index));
  }
  return absl::OkStatus();
}

absl::Status Replayer::ApplyOne(const Batch& batch, const Visitor& visit) {
  const JournaledOperation stored{batch.chunk, batch.chunk.records[applied_in_batch_]};
  const bool is_row = !stored.record.head.empty();
  schema::Encoded expanded;
  std::optional<state::Prepared> row;
  if (is_row) RETURN_IF_ERROR(stored.Prepare(key_seed_, expanded, row.emplace()));
  const state::Prepared& prepared = is_row ? *row : batch.prepared[prepared_in_batch_];
  state::StepWatcher watcher;
  if (visit) watcher = [&](const schema::Checked& step) { visit(stored.record, step); };
  RETURN_IF_ERROR(stored.Apply(prepared, state_, counts_.work, watcher));
  ++applied_in_batch_;
  prepared_in_batch_ += is_row ? 0 : 1;
  ++counts_.operations;
  counts_.records += prepared.hashes.size();
  return absl::OkStatus();
}

absl::StatusOr<bool> Replayer::ApplyMerged(const Batch& batch, uint64_t up_to) {
  const auto next = batch.merged.find(state_.index + 1);
  if (next == batch.merged.end() || next->second.rows() > up_to - state_.index) return false;
  ASSIGN_OR_RETURN(const bool applied, next->second.Apply(state_, counts_.work));
  const size_t rows = applied ? next->second.rows() : 0;
  applied_in_batch_ += rows;
  counts_.operations += rows;
  counts_.records += rows;
  return applied;
}

Replayer::Batch& Replayer::CurrentBatch() {
  const MutexLock lock(mutex_);
  while (filled_ == released_) changed_.Wait(mutex_);
  return ring_[released_ % ring_.size()];
}

void Replayer::ReleaseBatch(Batch& batch) {
  applied_in_batch_ = 0;
  prepared_in_batch_ = 0;
  const size_t bytes = batch.bytes;
  if (bytes > kKeptBatchBytes) batch = {};
  const MutexLock lock(mutex_);
  const bool held_back = std::exchange(bytes_ahead_, bytes_ahead_ - bytes) >= kMaxBytesAhead;
  // Waking the other thread takes time from this one, so let it sleep through half the ring.
  const uint64_t ahead = filled_ - ++released_;
  if (ahead == ring_.size() / 2 || (held_back && ahead < ring_.size() / 2)) changed_.NotifyAll();
}

void Replayer::ReadAhead() {
  MutexLock lock(mutex_);
  for (bool last = false; !last;) {
    while (!stopping_ && (filled_ - released_ == ring_.size() || bytes_ahead_ >= kMaxBytesAhead)) {
      changed_.Wait(mutex_);
    }
    if (stopping_) return;
    Batch& batch = ring_[filled_ % ring_.size()];
    lock.Unlock();
    batch.status = ThreadStep([&] { return Fill(batch); });
    last = batch.last = batch.size == 0 || !batch.status.ok();
    lock.Lock();
    ++filled_;
    bytes_ahead_ += batch.bytes;
    changed_.NotifyAll();
  }
}

absl::Status Replayer::Fill(Batch& batch) {
  batch.size = 0;
  batch.merged.clear();
  ASSIGN_OR_RETURN(const bool more, reader_->Read(batch.chunk));
  if (!more) return absl::OkStatus();
  if (slabs_ != nullptr) slabs_->KeepAhead();
  // Large operations reuse the large vectors. Otherwise every slot would end up with its own.
  std::vector<std::vector<state::RecordHash>> large;
  for (state::Prepared& prepared : batch.prepared) {
    if (RoomOf(prepared.hashes) >= kLargeBytes) large.push_back(std::move(prepared.hashes));
  }
  batch.bytes =
      batch.chunk.buffer.capacity() + batch.chunk.records.capacity() * sizeof(journal::Record);
  schema::Encoded unused;
  for (size_t operations = 0; batch.size < batch.chunk.records.size();) {
    const journal::Record& record = batch.chunk.records[batch.size];
    if (!record.head.empty()) {
      MergedRows rows(std::span(batch.chunk.records).subspan(batch.size), key_seed_);
      const MergedRows& kept = batch.merged.emplace(record.index, std::move(rows)).first->second;
      batch.size += kept.rows();
      batch.bytes += kept.bytes();
      continue;
    }
    if (operations == batch.prepared.size()) batch.prepared.emplace_back();
    state::Prepared& prepared = batch.prepared[operations++];
    if (record.bytes.size() >= kLargeBytes / 2 && !large.empty()) {
      prepared.hashes = std::move(large.back());
      large.pop_back();
    }
    RETURN_IF_ERROR((JournaledOperation{batch.chunk, record}.Prepare(key_seed_, unused, prepared)));
    ++batch.size;
  }
  for (const state::Prepared& prepared : batch.prepared) {
    batch.bytes += sizeof(prepared) + RoomOf(prepared.hashes);
  }
  return absl::OkStatus();
}

}  // namespace epochal::replay
