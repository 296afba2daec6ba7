// Every failure is an absl::Status whose message says what went wrong and where.
#pragma once

#include <string_view>

#include <absl/status/status.h>

namespace epochal {

// Why a call failed. The status's canonical code is given beside each.
enum class Error {
  kNone,         // kOk
  kInvalid,      // kInvalidArgument: malformed.
  kLimit,        // kOutOfRange: past a limit in epochal/limits.h.
  kLevel,        // kFailedPrecondition: needs a higher store level.
  kNotFound,     // kNotFound: a name is unknown.
  kExists,       // kAlreadyExists: a name is taken.
  kStale,        // kAborted: already applied, or superseded.
  kRefused,      // kFailedPrecondition: not allowed in the present state.
  kTableFailed,  // kFailedPrecondition: the table had an offload failure.
  kIo,           // kUnavailable: I/O failed or another writer holds the store. Nothing was applied.
  kUnknown,      // kUnknown: the write failed midway. Reopen the store and see if it is there.
  kDamaged,      // kDataLoss: a file of the store is damaged.
  kTooNew,       // kUnimplemented: the store was written by a newer release.
  kTimeout,      // kDeadlineExceeded: a wait for admission passed its deadline.
};

Error ErrorOf(const absl::Status& status);

// The name that the command line prints, such as "notFound".
std::string_view ErrorName(Error error);

absl::Status MakeError(Error error, std::string_view message);

}  // namespace epochal
