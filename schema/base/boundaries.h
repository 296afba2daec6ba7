// The places where an exception becomes a status. Code between them lets exceptions pass, and
// catches only to clean up or to do without something optional.
//
//   What is thrown             What it becomes
//   std::bad_alloc             Error::kIo, Reason::kOutOfMemory
//   std::system_error          Error::kIo, with the reason that its code stands for
//   BrokenInvariant            Error::kIo, Reason::kInternal
//   ReadFailure                The status that it carries
//   Damage, kj::Exception      Error::kDamaged
//   Any other std::exception   Error::kIo
//
// So a lack of memory or of threads is never taken for damage.
#pragma once

#include <optional>
#include <stdexcept>

#include "base/errors.h"

namespace epochal {

// Thrown when stored bytes make no sense, by code that has no other way to fail.
class Damage : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Thrown when a file that is read on demand is damaged or cannot be read.
class ReadFailure : public std::exception {
 public:
  explicit ReadFailure(absl::Status status) : status_(std::move(status)) {}
  const absl::Status& status() const { return status_; }

 private:
  absl::Status status_;
};

// The status for the exception that is being handled. `instead` replaces the last two rows above.
absl::Status StatusOfException(std::optional<Error> instead);

// Around Cap'n Proto and other readers that throw on bad bytes. `error` says whose bytes they are:
// kInvalid for a caller's, and kDamaged for a store's.
template <typename Work>
auto Decoding(std::optional<Error> error, const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (...) {
    return StatusOfException(error);
  }
}

// Around reads that change nothing, so that their failure can be a refusal. Returns the status of a
// ReadFailure, and lets any other exception pass.
template <typename Work>
absl::Status Reading(const Work& work) {
  try {
    work();
    return absl::OkStatus();
  } catch (const ReadFailure& failure) {
    return failure.status();
  }
}

// Around a call from a host, or a command of the tool. Nothing is thrown at them.
template <typename Work>
auto PublicCall(const Work& work) {
  return Decoding(std::nullopt, work);
}

// Around a piece of work whose outcome other threads wait for, or that no caller is above.
template <typename Work>
auto ThreadStep(const Work& work) {
  return Decoding(std::nullopt, work);
}

// Around one operation's step in a commit or a replay. The failure is that operation's answer, and
// the operations before it keep theirs.
template <typename Work>
auto OperationStep(const Work& work) {
  return Decoding(std::nullopt, work);
}

}  // namespace epochal
