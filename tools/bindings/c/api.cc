// The functions of epochal/epochal.h. They check the pointers, and let no exception out.
#include "epochal/epochal.h"
#include "tools/bindings/c/handle.h"
#include "tools/bindings/c/host.h"

namespace epochal::c {
namespace {

// `work` finishes the call and returns its code, or returns an error.
template <typename Work>
int Enter(epochal_result* result, const Work& work) noexcept {
  if (result == nullptr) return EPOCHAL_INVALID;
  Call& call = *static_cast<Call*>(result);
  call.Reset();
  try {
    const absl::StatusOr<int> code = PublicCall([&] { return work(call); });
    return code.ok() ? *code : call.Finish({code.status()});
  } catch (...) {
    return call.FinishWithoutMemory();
  }
}

absl::Status NotNull(const void* pointer, std::string_view name) {
  return pointer != nullptr ? absl::OkStatus() : Fail(Error::kInvalid, "{} is null", name);
}

absl::StatusOr<std::string_view> BytesAt(const void* data, size_t size, std::string_view name) {
  if (size == 0) return std::string_view("");
  RETURN_IF_ERROR(NotNull(data, name));
  return std::string_view(static_cast<const char*>(data), size);
}

absl::StatusOr<RowWriter*> RowsOf(epochal_handle* handle) {
  RETURN_IF_ERROR(NotNull(handle, "the handle"));
  if (RowWriter* rows = handle->rows()) return rows;
  return Fail(Error::kInvalid, R"(this needs a handle from {{"take":"rows"}})");
}

absl::StatusOr<int> AnswerOn(epochal_handle* handle, const char* request,
                             std::optional<std::string_view> input, Call& call) {
  RETURN_IF_ERROR(NotNull(handle, "the handle"));
  RETURN_IF_ERROR(call.Parse(request, input));
  if (call.envelope.verb == "take") return Fail(Error::kInvalid, "take: send it with epochal_take");
  ASSIGN_OR_RETURN(const protocol::Answer answer, handle->Answer(call));
  return call.Finish(answer);
}

// The host gets the handle only if the call succeeds.
int HandOver(Taken taken, epochal_handle** to, Call& call) {
  const int code = call.Finish(taken.answer);
  *to = taken.handle.release();
  return code;
}

}  // namespace
}  // namespace epochal::c

using namespace epochal;
using namespace epochal::c;

const char* epochal_version() { return EPOCHAL_VERSION; }

epochal_result* epochal_result_new() try { return new Call; } catch (...) {
  return nullptr;
}

void epochal_result_free(epochal_result* result) { delete static_cast<Call*>(result); }

int epochal_reply_set(epochal_reply* reply, const char* text) try {
  if (reply == nullptr || text == nullptr) return EPOCHAL_INVALID;
  reply->text = text;
  return EPOCHAL_OK;
} catch (...) {
  return EPOCHAL_IO;
}

int epochal_open(const char* path, const char* options, epochal_callback callback, void* context,
                 epochal_handle** store, epochal_result* result) {
  if (store != nullptr) *store = nullptr;
  return Enter(result, [&](Call& call) -> absl::StatusOr<int> {
    RETURN_IF_ERROR(NotNull(store, "the place for the handle"));
    RETURN_IF_ERROR(NotNull(path, "the path"));
    ASSIGN_OR_RETURN(const std::string_view text, call.Keep(options));
    ASSIGN_OR_RETURN(Taken opened, Open(path, text, std::make_shared<Host>(callback, context)));
    return HandOver(std::move(opened), store, call);
  });
}

int epochal_call(epochal_handle* handle, const char* request, epochal_result* result) {
  return Enter(result, [&](Call& call) { return AnswerOn(handle, request, std::nullopt, call); });
}

int epochal_call_packed(epochal_handle* handle, const char* request, const void* input,
                        size_t input_size, epochal_result* result) {
  return Enter(result, [&](Call& call) -> absl::StatusOr<int> {
    ASSIGN_OR_RETURN(const std::string_view bytes, BytesAt(input, input_size, "the input"));
    return AnswerOn(handle, request, bytes, call);
  });
}

int epochal_take(epochal_handle* handle, const char* request, epochal_handle** taken,
                 epochal_result* result) {
  if (taken != nullptr) *taken = nullptr;
  return Enter(result, [&](Call& call) -> absl::StatusOr<int> {
    RETURN_IF_ERROR(NotNull(taken, "the place for the handle"));
    RETURN_IF_ERROR(NotNull(handle, "the handle"));
    RETURN_IF_ERROR(call.Parse(request));
    if (call.envelope.verb != "take")
      return Fail(Error::kInvalid, R"(expected a JSON object with the member "take")");
    ASSIGN_OR_RETURN(Taken made, handle->Take(call));
    return HandOver(std::move(made), taken, call);
  });
}

int epochal_row_find(epochal_handle* rows, const void* key, size_t key_size,
                     epochal_result* result) {
  return Enter(result, [&](Call& call) -> absl::StatusOr<int> {
    ASSIGN_OR_RETURN(RowWriter* const writer, RowsOf(rows));
    ASSIGN_OR_RETURN(const std::string_view bytes, BytesAt(key, key_size, "the key"));
    ASSIGN_OR_RETURN(const KeyLocation* location, writer->Find(bytes));
    call.output.AddLocation(location);
    return call.FinishRow(0);
  });
}

int epochal_row_add(epochal_handle* rows, const void* record, size_t record_size,
                    uint64_t end_offset, epochal_result* result) {
  return Enter(result, [&](Call& call) -> absl::StatusOr<int> {
    ASSIGN_OR_RETURN(RowWriter* const writer, RowsOf(rows));
    ASSIGN_OR_RETURN(std::string_view bytes, BytesAt(record, record_size, "the record"));
    Record row;
    RETURN_IF_ERROR(UnpackRecord(bytes, row));
    if (!bytes.empty()) return Fail(Error::kInvalid, "{} bytes follow the record", bytes.size());
    ASSIGN_OR_RETURN(const Provisional<RowAdded> added,
                     writer->Add(row, end_offset == 0 ? std::nullopt : std::optional(end_offset)));
    call.applied = true;
    call.output.AddOutcome(added.result());
    return call.FinishRow(added.index());
  });
}

void epochal_free(epochal_handle* handle) { delete handle; }
