#include "replay/image/header.h"

#include "base/boundaries.h"
#include "epochal/limits.h"
#include "schema/image.capnp.h"
#include "state/image/stored_message.h"
#include "state/state_hash.h"

namespace epochal::replay {

absl::StatusOr<ImageHeader> ImageHeader::Parse(std::string_view value, const std::string& path) {
  auto header = Decoding(Error::kDamaged, [&]() -> absl::StatusOr<ImageHeader> {
    state::StoredMessage message(value);
    const auto stored = message.Get<wire::ImageHeader>();
    if (stored.getLevel() > kNewestLevel) {
      return journal::TooNew(path, fmt::format("it is at level {}", stored.getLevel()));
    }
    const std::string_view store = schema::ViewOf(stored.getStoreId());
    if (store.size() != sizeof(journal::StoreId)) return Fail(Error::kDamaged, "it names no store");
    ImageHeader parsed{journal::Load<journal::StoreId>(store.data()),
                       {stored.getIndex(), stored.getFrameChecksum()},
                       static_cast<int>(stored.getLevel()),
                       stored.getStateHash()};
    for (const auto run : stored.getRuns())
      parsed.runs[{run.getIndex(), run.getId()}] = run.getBytes();
    return parsed;
  });
  RETURN_IF_ERROR(InFile(path, header.status()));
  return header;
}

std::string ImageHeader::Body() const {
  capnp::MallocMessageBuilder message;
  auto stored = message.initRoot<wire::ImageHeader>();
  stored.setStoreId(schema::DataOf(journal::BytesOf(store)));
  stored.setIndex(position.index);
  stored.setLevel(level);
  stored.setStateHash(state_hash);
  stored.setFrameChecksum(position.checksum);
  if (!runs.empty()) {
    auto next = runs.begin();
    for (auto run : stored.initRuns(runs.size())) {
      run.setIndex(next->first.index);
      run.setId(next->first.id);
      run.setBytes(next++->second);
    }
  }
  const kj::Array<capnp::word> words = capnp::canonicalize(stored.asReader());
  return std::string(schema::ViewOf(capnp::Data::Reader(words.asBytes())));
}

ImageHeader HeaderOf(const state::State& state, journal::StoreId store,
                     journal::Position position) {
  return {store, position, state.level, state::StateHash(state)};
}

absl::Status InFile(const std::string& path, const absl::Status& status) {
  return absl::IsDataLoss(status) ? journal::Damaged(path, 0, MessageOf(status)) : status;
}

}  // namespace epochal::replay
