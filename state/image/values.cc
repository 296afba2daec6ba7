#include "state/image/values.h"

#include <xxhash.h>

#include "base/boundaries.h"
#include "state/audit.h"
#include "state/image/stored_message.h"
#include "state/mv/view_image.h"
#include "state/upsert/table_image.h"

namespace epochal::state {

std::string Saver::Key(std::string_view parent, uint32_t number) {
  return fmt::format("{}/{:08x}", parent, number);
}

void Saver::Put(const std::string& key, const std::function<void(EntryBuilder)>& build) {
  if (!status_.ok()) return;
  capnp::MallocMessageBuilder message;
  const auto entry = message.initRoot<wire::ImageEntry>();
  build(entry);
  const kj::Array<capnp::word> words = capnp::canonicalize(entry.asReader());
  const std::string_view body = schema::ViewOf(capnp::Data::Reader(words.asBytes()));
  status_ = sink_.Put(key, {XXH3_64bits(body.data(), body.size()), body});
}

void Saver::Put(const std::string& key, const Page& page) {
  if (status_.ok()) status_ = sink_.Put(key, {page.Checksum(), page.bytes(), &page});
}

void Saver::Put(const std::string& key, const LazyPage& page) {
  if (status_.ok()) status_ = sink_.PutLazily(key, page);
}

absl::Status ImageSink::PutLazily(std::string_view key, const LazyPage& page) {
  const Cow<Page> made = page.make();
  return Put(key, {made->Checksum(), made->bytes(), &*made});
}

absl::Status SaveState(const State& state, KeysAs form, ImageSink& sink) {
  Saver saver(form, sink);
  saver.Put("root", [&](EntryBuilder out) { out.initRoot().setKeySeed(state.key_seed); });
  uint32_t number = 0;
  for (const auto& [name, table] : state.tables) {
    SaveTable(Saver::Key("table", number++), name, *table, saver);
  }
  number = 0;
  for (const auto& [name, view] : state.views) {
    SaveView(Saver::Key("view", number++), *view, state.level, saver);
  }
  return saver.status();
}

absl::StatusOr<State> LoadState(const ImageCursor& next,
                                const std::shared_ptr<const PageSource>& source,
                                const PieceOpener& open_piece) {
  const NextValue next_value = [&next] {
    const std::string_view value = next().value_or("");
    Expect(value.size() >= sizeof(uint64_t), "a value is missing");
    return value;
  };
  return Decoding(Error::kDamaged, [&]() -> absl::StatusOr<State> {
    State state;
    state.page_memory = source->memory;
    StoredMessage first(next_value());
    const auto root = first.Get<wire::ImageEntry>();
    Expect(root.isRoot(), "the root is missing");
    state.key_seed = root.getRoot().getKeySeed();
    TableLoader tables(state, next_value, source, open_piece);
    ViewLoader views(state);
    while (const std::optional<std::string_view> value = next()) {
      StoredMessage message(*value);
      const auto entry = message.Get<wire::ImageEntry>();
      Expect(tables.Add(entry) || views.Add(entry), "a value is of an unknown kind");
    }
    tables.EndPartition();
    Expect(CountsAgree(state), "its segments do not count the keys that its pages have");
    state.dependents = Dependents::Of(state.views);
    return state;
  });
}

}  // namespace epochal::state
