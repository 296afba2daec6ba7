#include "epochal/error.h"

#include <array>

#include <absl/strings/cord.h>

namespace epochal {
namespace {

using Code = absl::StatusCode;

struct Row {
  Error error;
  Code code;
  std::string_view name;
};

// In the enum's order.
constexpr std::array<Row, 14> kErrors = {{
    {Error::kNone, Code::kOk, "ok"},
    {Error::kInvalid, Code::kInvalidArgument, "invalid"},
    {Error::kLimit, Code::kOutOfRange, "limit"},
    {Error::kLevel, Code::kFailedPrecondition, "level"},
    {Error::kNotFound, Code::kNotFound, "notFound"},
    {Error::kExists, Code::kAlreadyExists, "exists"},
    {Error::kStale, Code::kAborted, "stale"},
    {Error::kRefused, Code::kFailedPrecondition, "refused"},
    {Error::kTableFailed, Code::kFailedPrecondition, "tableFailed"},
    {Error::kIo, Code::kUnavailable, "io"},
    {Error::kUnknown, Code::kUnknown, "unknown"},
    {Error::kDamaged, Code::kDataLoss, "damaged"},
    {Error::kTooNew, Code::kUnimplemented, "tooNew"},
    {Error::kTimeout, Code::kDeadlineExceeded, "timeout"},
}};

// Tells apart the errors that share kFailedPrecondition.
constexpr const char* kPayload = "epochal/error";

const Row& RowOf(Error error) {
  const auto at = static_cast<size_t>(error);
  return kErrors[at < kErrors.size() ? at : static_cast<size_t>(Error::kUnknown)];
}

}  // namespace

Error ErrorOf(const absl::Status& status) {
  const std::string name(status.GetPayload(kPayload).value_or(absl::Cord("refused")));
  for (const Row& row : kErrors) {
    if (row.code != status.code()) continue;
    if (row.code != Code::kFailedPrecondition || row.name == name) return row.error;
  }
  return Error::kUnknown;
}

std::string_view ErrorName(Error error) { return RowOf(error).name; }

absl::Status MakeError(Error error, std::string_view message) {
  const Row& row = RowOf(error);
  absl::Status status(row.code, {message.data(), message.size()});
  if (row.code == Code::kFailedPrecondition) {
    status.SetPayload(kPayload, absl::Cord(std::string(row.name)));
  }
  return status;
}

}  // namespace epochal
