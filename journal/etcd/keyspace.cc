#include "journal/etcd/keyspace.h"

#include <sstream>

#include <fmt/core.h>

#include "base/errors.h"

namespace epochal::journal::etcd {
namespace {

constexpr size_t kIndexDigits = 20;

uint64_t IndexAt(std::string_view key, size_t at) {
  return std::strtoull(std::string(key.substr(at)).c_str(), nullptr, 10);
}

std::string RestOf(std::istream& in) {
  std::string rest;
  std::getline(in >> std::ws, rest);
  return rest;
}

bool Parse(const std::string& text, Position& position) {
  std::istringstream in(text);
  return static_cast<bool>(in >> position.index >> std::hex >> position.checksum);
}

bool Parse(const std::string& text, Checkpoint& checkpoint) {
  std::istringstream in(text);
  if (!(in >> std::hex >> checkpoint.checksum)) return false;
  if (uint64_t hash = 0; in >> hash) checkpoint = {checkpoint.checksum, hash, RestOf(in)};
  return true;
}

}  // namespace

absl::StatusOr<Meta> Keyspace::Look(uint64_t checkpoints_from) {
  // The checkpoints sort before the other keys.
  ASSIGN_OR_RETURN(const Reply reply,
                   client_.Run(Transaction().Get(
                       {CheckpointKey(checkpoints_from), Keys::Under(MetaKey("")).end})));
  Meta meta;
  meta.revision = reply.revision;
  std::map<std::string, std::string> values;
  const std::string checkpoints = MetaKey("checkpoint/");
  for (const auto& [key, value] : reply.found.at(0).pairs) {
    if (!key.starts_with(checkpoints)) {
      values[key.substr(MetaKey("").size())] = value;
    } else if (!Parse(value, meta.checkpoints[IndexAt(key, checkpoints.size())])) {
      return Damaged("etcd:" + key, 0, "it is no checkpoint");
    }
  }
  if (values.contains("term")) meta.term = values["term"];
  if (values.contains("writer")) meta.writer = values["writer"];
  if (!values.contains("store")) return meta;
  std::istringstream store(values["store"]);
  uint32_t version = 0;
  if (store >> version && version != kFormatVersion)
    return TooNew(name(), fmt::format("its format is version {}", version));
  Identity& identity = meta.identity.emplace();
  if (!(store >> identity.level >> std::hex >> identity.id[0] >> identity.id[1]) || !meta.term ||
      !Parse(values["head"], meta.head) || !Parse(values["start"], meta.start)) {
    return Damaged(name(), 0,
                   "one of its keys store, term, head and start is missing or malformed");
  }
  meta.archive = RestOf(store);
  return meta;
}

std::string Keyspace::MetaKey(std::string_view name) const {
  return fmt::format("{}/@meta/{}", prefix_, name);
}

std::string Keyspace::CheckpointKey(uint64_t index) const {
  return MetaKey(fmt::format("checkpoint/{:020}", index));
}

std::string Keyspace::FrameKey(uint64_t last_index, size_t piece) const {
  return fmt::format("{}/@frames/{:020}.{:03}", prefix_, last_index, piece);
}

uint64_t Keyspace::IndexIn(std::string_view frame_key) const {
  return IndexAt(frame_key, FrameKey(0).rfind('.') - kIndexDigits);
}

std::string TextOf(Position position) {
  return fmt::format("{} {:016x}", position.index, position.checksum);
}

std::string TextOf(const Checkpoint& checkpoint) {
  if (!checkpoint.state_hash) return fmt::format("{:016x}", checkpoint.checksum);
  return fmt::format("{:016x} {:016x} {}", checkpoint.checksum, *checkpoint.state_hash,
                     checkpoint.bundle);
}

std::string TextOf(Identity identity, std::string_view archive) {
  return fmt::format("{} {} {:016x} {:016x} {}", kFormatVersion, identity.level, identity.id[0],
                     identity.id[1], archive);
}

}  // namespace epochal::journal::etcd
