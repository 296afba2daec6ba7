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
  kIo,           // kUnavailable: the store could not do it, and applied nothing. See Reason.
  kUnknown,      // kUnknown: the write failed midway. Reopen the store and see if it is there.
  kDamaged,      // kDataLoss: a file of the store is damaged.
  kTooNew,       // kUnimplemented: the store was written by a newer release.
  kTimeout,      // kDeadlineExceeded: a wait passed its deadline.
};

// What lies behind an Error::kIo, and so what to do about it. Later releases may add values, which
// a host can treat as kOther.
enum class Reason {
  kNone,            // The error is not kIo.
  kOther,           // A device or a server failed. Try again later.
  kDiskFull,        // Or a quota. Make room and try again.
  kFileSizeLimit,   // A file would pass the limit of the process or the file system. Raise it.
  kStopped,         // The store serves nothing more. Destroy it and open it again.
  kFollower,        // Commit to the writer, or promote this replica.
  kLocked,          // Another writer holds the store, or another process the cache.
  kOutOfMemory,     // The store goes on. If it could not, the reason would be kStopped.
  kOutOfResources,  // No file descriptor or thread could be had.
  kDenied,          // By a file's permissions, or a file system that is read-only.
  kLeaseExpired,    // A writer has lost touch with etcd, so a standby may have taken over.
  kInternal,        // A bug in Epochal. An open store that meets one stops, and says kStopped.
};

Error ErrorOf(const absl::Status& status);
Reason ReasonOf(const absl::Status& status);

// The names that the command line prints, such as "notFound" and "diskFull".
std::string_view ErrorName(Error error);
std::string_view ReasonName(Reason reason);

absl::Status MakeError(Error error, std::string_view message);
absl::Status MakeError(Reason reason, std::string_view message);  // An Error::kIo.

}  // namespace epochal
