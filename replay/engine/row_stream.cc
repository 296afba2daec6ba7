#include "replay/engine/row_stream.h"

#include "schema/row.h"

namespace epochal::replay {

absl::StatusOr<std::unique_ptr<RowStream>> RowStream::Open(std::shared_ptr<Engine> engine,
                                                           AddRecords names) {
  RETURN_IF_ERROR(engine->stop().status());
  Pending head = engine->pipeline().Prepare(schema::Encode(AlternativeOf<AddRecords>(), &names));
  RETURN_IF_ERROR(head.answer.status());
  return std::unique_ptr<RowStream>(
      new RowStream(std::move(engine), std::move(names), std::move(head.encoded)));
}

RowStream::RowStream(std::shared_ptr<Engine> engine, AddRecords names, schema::Encoded head)
    : engine_(std::move(engine)),
      op_(std::move(names)),
      head_words_(std::move(head)),
      head_{schema::BytesOf(head_words_)} {}

absl::StatusOr<const KeyLocation*> RowStream::Find(std::string_view key) {
  LiveState& state = engine_->state();
  const state::KeyHash hash = state::HashKey(key, state.key_seed());
  RETURN_IF_ERROR(engine_->upkeep().MakeRoom());
  return engine_->Read(Seen::kProvisional, [&](uint64_t& rests_on) {
    return state.WithPartition(op_.table, op_.partition, part_, rests_on, [&](Part& part) {
      state::Cow<state::Partition>& partition = PartitionIn(part);
      const bool may_change = !partition->is_flat();
      auto found = OperationStep([&] { return adder_.Find(partition, key, hash); });
      if (may_change && state::IsFatal(found.status()))
        found = engine_->stop().Stop(StoreStopped(found.status()));
      return found;
    });
  });
}

absl::Status RowStream::Add(const Record& record, std::optional<uint64_t> end_offset,
                            RowAdded& added) {
  bool inconsistent = false;
  absl::Status status = OperationStep([&]() -> absl::Status {
    Row row;
    RETURN_IF_ERROR(Prepare(record, end_offset, row));
    journal::Run run = row.compact ? journal::Run(head_, row.bytes) : journal::Run({&row.bytes, 1});
    RETURN_IF_ERROR(engine_->checkpointer().Throttle());
    if (room_.bytes() < run.space()) RETURN_IF_ERROR(Reserve(run.space()));
    uint64_t unused = 0;
    return engine_->state().WithPartition(op_.table, op_.partition, part_, unused, [&](Part& part) {
      const absl::Status answer =
          OperationStep([&] { return ApplyAndSequence(row, run, part, added, inconsistent); });
      return state::IsFatal(answer) ? engine_->stop().Stop(StoreStopped(answer)) : answer;
    });
  });
  if (state::IsFatal(status) || (!status.ok() && !engine_->stop().running())) return status;
  if (!status.ok()) return OperationStep([&] { return At("addRecords", status); });
  engine_->flusher().Schedule();
  if (inconsistent) ReportInconsistency(added.index);
  return absl::OkStatus();
}

// Whoever asks for room waits while another extends the log file, so a busy stream asks seldom.
absl::Status RowStream::Reserve(uint64_t space) {
  constexpr uint64_t kMaxSpare = uint64_t{128} << 10;
  Sequencer& sequencer = engine_->sequencer();
  absl::Status reserved =
      sequencer.Reserve(space + std::min(spare_, sequencer.queue_left()), room_);
  spare_ = reserved.ok() ? std::min(spare_ + journal::kBlockBytes, kMaxSpare) : 0;
  engine_->checkpointer().WakeIfDue();
  return reserved;
}

absl::Status RowStream::Prepare(const Record& record, std::optional<uint64_t> end_offset,
                                Row& row) {
  if (record.doc)
    return Fail(Error::kInvalid,
                "records: a consumed record takes the next doc; leave out \"doc\"");
  if (end_offset > kMaxNumber)
    return Fail(Error::kLimit, "endOffset: more than the limit of {}", kMaxNumber);
  op_.records.Clear();
  op_.records.Add(record);
  op_.end_offset = end_offset;
  ASSIGN_OR_RETURN(row.record, schema::RecordBatch::Of(op_.records));
  state::HashRecords(row.record, engine_->state().key_seed(), {&row.hash, 1});
  row.compact = engine_->sequencer().level() >= 4;
  if (row.compact) {
    schema::EncodeRow(row.record, end_offset, compact_);
    row.bytes = compact_;
  } else {
    row.bytes =
        schema::BytesOf(whole_.Encode(op_, record.key.size() + row.record.value(0).text.size()));
  }
  return absl::OkStatus();
}

absl::Status RowStream::ApplyAndSequence(const Row& row, journal::Run& run, Part& part,
                                         RowAdded& added, bool& inconsistent) {
  ASSIGN_OR_RETURN(const state::RowAdder::Added done,
                   adder_.Add(op_, row.record, row.hash, part.state));
  CopyForecast& forecast = *engine_->checkpointer().forecast();
  if (forecast.watching()) forecast.Touched(*PartitionIn(part), {&row.hash, 1});

  Sequencer& sequencer = engine_->sequencer();
  {
    const FairLockGuard order(sequencer.order());
    if (!engine_->stop().running()) return engine_->stop().status();
    // A replay merges compact rows into batches.
    sequencer.Append(
        run, room_,
        row.bytes.size() + done.lookup_work + (row.compact ? 0 : state::kWorkPerOperation));
    part.last_index = sequencer.index();
  }
  added = {part.last_index, done.won, done.doc, done.displaced};
  inconsistent = done.inconsistent;
  return absl::OkStatus();
}

void RowStream::ReportInconsistency(uint64_t index) {
  CommitPipeline& pipeline = engine_->pipeline();
  Pending whole = pipeline.Prepare(schema::Encode(AlternativeOf<AddRecords>(), &op_));
  if (whole.answer.ok()) pipeline.ObserveLater(std::move(whole), RecordsAdded{{index}, 0, 1, {}});
}

}  // namespace epochal::replay
