// The kinds of handle. docs/guide/c.md lists what each answers, and what can be taken from it.
#pragma once

#include <memory>
#include <utility>

#include "epochal/store.h"
#include "tools/bindings/c/call.h"
#include "tools/protocol/reads.h"

namespace epochal::c {

class Host;

// A new handle, and the answer that goes with it.
struct Taken {
  std::unique_ptr<epochal_handle> handle;
  protocol::Answer answer;
};

}  // namespace epochal::c

// The methods may throw. By default a handle only holds something, and knows no request.
struct epochal_handle {
  virtual ~epochal_handle() = default;

  virtual absl::StatusOr<epochal::protocol::Answer> Answer(epochal::c::Call& call);
  virtual absl::StatusOr<epochal::c::Taken> Take(epochal::c::Call& call);
  virtual epochal::RowWriter* rows() { return nullptr; }
};

namespace epochal::c {

inline constexpr bool kRequired = json::Field::kRequired;

template <typename T>
struct Holding : epochal_handle {
  explicit Holding(T value) : held(std::move(value)) {}
  T held;
};

inline protocol::Answer Done(uint64_t index) { return {absl::OkStatus(), index}; }

// For the member "timeoutMs". Without it there is no deadline.
Deadline DeadlineAfter(std::optional<uint64_t> milliseconds);

// protocol::AnswerRead, but in a packed call the keys and the docs are packed.
absl::StatusOr<protocol::Answer> AnswerRead(const protocol::Readable& readable, Call& call);

// The offload that {"do":"offloadFailed"} reports.
Offload FailedOffload(const std::optional<std::string>& error);

// store_handle.cc
Taken StoreHandleOf(std::unique_ptr<Store> store, std::shared_ptr<Host> host);

// open.cc
absl::StatusOr<Taken> Open(const std::string& path, std::string_view options,
                           std::shared_ptr<Host> host);

// snapshot_handles.cc
Taken SnapshotHandleOf(Snapshot snapshot);

// admission_handles.cc
absl::StatusOr<Taken> TakePermit(Store& store, const protocol::Request& request);
absl::StatusOr<Taken> TakeQuery(Store& store, bool provisional, const protocol::Request& request);
absl::StatusOr<Taken> TakeUnpublished(Store& store, const protocol::Request& request);

// refresh_handles.cc
absl::StatusOr<Taken> TakeBaseChange(Store& store, Call& call);
absl::StatusOr<Taken> TakeRefresh(Store& store, const std::shared_ptr<Host>& host, Call& call);

}  // namespace epochal::c
