#include "tools/bindings/c/handle.h"

#include "replay/read/roaring.h"
#include "schema/check.h"

absl::StatusOr<epochal::protocol::Answer> epochal_handle::Answer(epochal::c::Call& call) {
  if (!call.is_operation()) return call.request().Unknown({});
  RETURN_IF_ERROR(call.operation.status());
  return Fail(epochal::Error::kRefused, "this handle takes no operations; commit to an open store");
}

absl::StatusOr<epochal::c::Taken> epochal_handle::Take(epochal::c::Call& call) {
  return call.request().Unknown({});
}

namespace epochal::c {
namespace {

absl::StatusOr<protocol::Answer> FindPackedKeys(replay::ReadSource& source, Call& call) {
  std::string table;
  uint32_t partition = 0;
  RETURN_IF_ERROR(call.request().Read({{"table", &table, kRequired}, {"partition", &partition}}));
  std::vector<std::string_view> keys(call.records.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    keys[i] = call.records[i].key;
    RETURN_IF_ERROR(At("a key", schema::CheckTextSize(keys[i].size())));
  }
  Packer& out = call.output;
  const auto pack = [&out](const KeyLocation* location) {
    if (out.bytes().size() <= protocol::kMaxLookupBytes) out.AddLocation(location);
  };
  ASSIGN_OR_RETURN(const uint64_t index, replay::FindKeys(source, table, partition, keys, pack));
  RETURN_IF_ERROR(protocol::CheckLookupSize(out.bytes().size()));
  return Done(index);
}

}  // namespace

Deadline DeadlineAfter(std::optional<uint64_t> milliseconds) {
  constexpr uint64_t kCentury =
      uint64_t{100} * 365 * 24 * 3600 * 1000;  // The clock holds 292 years.
  if (milliseconds.value_or(kCentury) >= kCentury) return kNoDeadline;
  return Deadline::clock::now() + std::chrono::milliseconds(*milliseconds);
}

absl::StatusOr<protocol::Answer> AnswerRead(const protocol::Readable& readable, Call& call) {
  const protocol::Request request = call.request();
  if (call.is_packed() && request.name == "keys") return FindPackedKeys(readable.source, call);
  if (!call.is_packed() || request.name != "docs") return protocol::AnswerRead(readable, request);
  ASSIGN_OR_RETURN(const auto docs, protocol::ReadDocs(readable.source, request));
  call.output.Set(replay::RoaringOf(docs.value));
  return Done(docs.index);
}

Offload FailedOffload(const std::optional<std::string>& error) {
  return [failure = MakeError(Error::kIo, error.value_or(""))] { return failure; };
}

}  // namespace epochal::c
