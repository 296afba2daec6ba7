#include "epochal/error.h"

#include <algorithm>
#include <array>
#include <cerrno>

#include <absl/strings/cord.h>

#include "base/errors.h"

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

// In the enum's order.
constexpr std::array<std::string_view, 12> kReasons = {
    "none",   "other",       "diskFull",       "fileSizeLimit", "stopped",      "follower",
    "locked", "outOfMemory", "outOfResources", "denied",        "leaseExpired", "internal"};

// Holds a Reason as one byte, which a Cord stores without allocating.
constexpr const char* kReasonPayload = "epochal/reason";

// Made before main, since there may be no memory when they are first needed.
[[maybe_unused]] const bool kShortagesAreReady = OutOfMemory() != StoppedOutOfMemory();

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

Reason ReasonOf(const absl::Status& status) {
  if (!absl::IsUnavailable(status)) return Reason::kNone;
  const auto payload = status.GetPayload(kReasonPayload);
  return payload ? static_cast<Reason>((*payload)[0]) : Reason::kOther;
}

std::string_view ErrorName(Error error) { return RowOf(error).name; }

std::string_view ReasonName(Reason reason) {
  const auto at = static_cast<size_t>(reason);
  return kReasons[at < kReasons.size() ? at : static_cast<size_t>(Reason::kOther)];
}

absl::Status MakeError(Error error, std::string_view message) {
  const Row& row = RowOf(error);
  absl::Status status(row.code, {message.data(), message.size()});
  if (row.code == Code::kFailedPrecondition) {
    status.SetPayload(kPayload, absl::Cord(std::string(row.name)));
  }
  return status;
}

absl::Status MakeError(Reason reason, std::string_view message) {
  absl::Status status = MakeError(Error::kIo, message);
  if (reason != Reason::kNone && reason != Reason::kOther) {
    status.SetPayload(kReasonPayload, absl::Cord(std::string(1, static_cast<char>(reason))));
  }
  return status;
}

absl::Status ErrorNamed(std::string_view error, std::string_view reason, std::string_view message) {
  const auto* const why = std::find(kReasons.begin() + 1, kReasons.end(), reason);
  if (why != kReasons.end()) return MakeError(static_cast<Reason>(why - kReasons.begin()), message);
  const auto* const row = std::find_if(kErrors.begin() + 1, kErrors.end(),
                                       [error](const Row& each) { return each.name == error; });
  return MakeError(row == kErrors.end() ? Error::kUnknown : row->error, message);
}

absl::Status Reworded(const absl::Status& status, std::string_view message) {
  return absl::IsUnavailable(status) ? MakeError(ReasonOf(status), message)
                                     : MakeError(ErrorOf(status), message);
}

absl::Status At(std::string_view place, const absl::Status& status) noexcept try {
  return status.ok() ? status : Reworded(status, fmt::format("{}: {}", place, MessageOf(status)));
} catch (const std::bad_alloc&) {
  return status;
}

absl::Status AsIo(const absl::Status& status) {
  return absl::IsNotFound(status) ? MakeError(Error::kIo, MessageOf(status)) : status;
}

Reason ReasonForErrno(int error) {
  switch (error) {
    case ENOSPC:
    case EDQUOT:
      return Reason::kDiskFull;
    case EFBIG:
      return Reason::kFileSizeLimit;
    case ENOMEM:
      return Reason::kOutOfMemory;
    case EAGAIN:
    case EMFILE:
    case ENFILE:
    case ENOLCK:
      return Reason::kOutOfResources;
    case EACCES:
    case EPERM:
    case EROFS:
      return Reason::kDenied;
    default:
      return Reason::kOther;
  }
}

absl::Status StoreStopped(const absl::Status& why) noexcept try {
  return Reworded(why, fmt::format("the store has stopped ({}); reopen it", MessageOf(why)));
} catch (const std::bad_alloc&) {
  return why;
}

const absl::Status& OutOfMemory() {
  static const auto* const status =
      new absl::Status(MakeError(Reason::kOutOfMemory, "out of memory"));
  return *status;
}

const absl::Status& StoppedOutOfMemory() {
  static const auto* const status =
      new absl::Status(MakeError(Reason::kStopped, MessageOf(StoreStopped(OutOfMemory()))));
  return *status;
}

bool IsShortage(const absl::Status& status) {
  return ReasonOf(status) == Reason::kOutOfMemory || ReasonOf(status) == Reason::kOutOfResources;
}

}  // namespace epochal
