#include "epochal/provisional.h"

#include "base/boundaries.h"
#include "replay/admission/admission.h"
#include "replay/engine/row_stream.h"
#include "replay/read/live_source.h"

namespace epochal {

ProvisionalStore::ProvisionalStore(const std::shared_ptr<replay::Engine>& engine,
                                   replay::Admission& admission)
    : Reads(std::make_shared<replay::LiveSource>(*engine, replay::Seen::kProvisional)),
      engine_(engine),
      admission_(admission) {}

absl::StatusOr<Result> ProvisionalStore::CommitAlternative(size_t alternative,
                                                           const void* operation,
                                                           CommitOptions options) {
  return engine_->pipeline().CommitProvisionally(schema::Encode(alternative, operation), options);
}

absl::StatusOr<Query> ProvisionalStore::AdmitQuery(const Names& tables, Deadline deadline) {
  return PublicCall(
      [&] { return admission_.AdmitQuery(tables, deadline, replay::Seen::kProvisional); });
}

absl::StatusOr<RowWriter> ProvisionalStore::OpenRowWriter(const std::string& table,
                                                          uint32_t partition,
                                                          const std::string& segment) {
  return PublicCall([&]() -> absl::StatusOr<RowWriter> {
    ASSIGN_OR_RETURN(auto stream, replay::RowStream::Open(engine_, {table, partition, segment}));
    return RowWriter(std::move(stream));
  });
}

RowWriter::RowWriter(std::unique_ptr<replay::RowStream> stream) : stream_(std::move(stream)) {}
RowWriter::RowWriter(RowWriter&& other) noexcept = default;
RowWriter& RowWriter::operator=(RowWriter&& other) noexcept = default;
RowWriter::~RowWriter() = default;

absl::StatusOr<const KeyLocation*> RowWriter::Find(std::string_view key) {
  return stream_->Find(key);
}

absl::StatusOr<Provisional<RowAdded>> RowWriter::Add(const Record& record,
                                                     std::optional<uint64_t> end_offset) {
  RowAdded added;
  RETURN_IF_ERROR(stream_->Add(record, end_offset, added));
  return Provisional(added);
}

}  // namespace epochal
