// The keys of one journal in etcd, as docs/reference/formats.md lists them.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "journal/etcd/client.h"
#include "journal/format.h"

namespace epochal::journal::etcd {

// A frame is stored in pieces of this size, well below etcd's limit for a request.
inline constexpr size_t kPieceBytes = size_t{512} << 10;

// A position at which the writer took an image. It is recorded before any later frame, so that no
// follower misses it. `state_hash` and `bundle` are added later, and are opaque to the journal.
struct Checkpoint {
  uint64_t checksum = 0;
  std::optional<uint64_t> state_hash{};
  std::string bundle{};  // The bundle's URL, once it has been exported and verified.
};

// The values of all the journal's keys except the frames, at one revision.
struct Meta {
  int64_t revision = 0;
  std::optional<Identity> identity;  // Nothing until the store has been created.
  std::string archive;
  Position start;
  Position head;
  std::optional<std::string> term;    // Changes with every takeover.
  std::optional<std::string> writer;  // The writer's name, while its lease lasts.
  std::map<uint64_t, Checkpoint> checkpoints;
};

class Keyspace {
 public:
  Keyspace(Connection connection, std::string prefix)
      : client_(std::move(connection)), prefix_(std::move(prefix)) {}

  Client& client() { return client_; }
  const std::string& prefix() const { return prefix_; }
  std::string name() const { return "etcd:" + prefix_; }

  // Reads the current Meta, leaving out the checkpoints below index `checkpoints_from`.
  absl::StatusOr<Meta> Look(uint64_t checkpoints_from = 0);
  void AwaitChange(const Meta& since) {
    client_.AwaitChange(Keys::Under(MetaKey("")), since.revision);
  }

  std::string MetaKey(std::string_view name) const;
  std::string CheckpointKey(uint64_t index) const;
  // Keys sort by last index, so the first key at or after an index is of the frame that holds it.
  std::string FrameKey(uint64_t last_index, size_t piece = 0) const;
  uint64_t IndexIn(std::string_view frame_key) const;

 private:
  Client client_;
  const std::string prefix_;
};

// Values are text, for operators with etcdctl.
std::string TextOf(Position position);
std::string TextOf(const Checkpoint& checkpoint);
std::string TextOf(Identity identity, std::string_view archive);

}  // namespace epochal::journal::etcd
