#include "epochal/snapshot.h"

#include "replay/internals.h"
#include "replay/read/lookups.h"
#include "replay/recovery/recover.h"

namespace epochal {

using replay::Internals;

struct replay::KeyScan {
  state::Cow<state::Partition> partition;
  size_t next_page = 0;
  std::vector<state::Entry> unread{};  // Of the page before that.
  std::string_view key{};
  KeyLocation location{};
};

KeyCursor::KeyCursor(std::unique_ptr<replay::KeyScan> scan) : scan_(std::move(scan)) {}
KeyCursor::KeyCursor(KeyCursor&& other) noexcept = default;
KeyCursor& KeyCursor::operator=(KeyCursor&& other) noexcept = default;
KeyCursor::~KeyCursor() = default;

// After a failure, the next call takes the same step again.
absl::StatusOr<bool> KeyCursor::Next() {
  return PublicCall([&scan = *scan_]() -> absl::StatusOr<bool> {
    const state::KeyMap& keys = scan.partition->keys;
    for (; scan.unread.empty(); ++scan.next_page) {
      if (scan.next_page == keys.page_count()) return false;
      const state::Page& page = keys.page(scan.next_page);
      scan.unread.reserve(page.shape().keys);
      page.ForEach([&scan](state::Entry entry) { scan.unread.push_back(entry); });
    }
    scan.key = scan.unread.back().key();
    DescribeInto(*scan.partition, scan.unread.back().location(), scan.location);
    scan.unread.pop_back();
    return true;
  });
}

std::string_view KeyCursor::key() const { return scan_->key; }
const KeyLocation& KeyCursor::location() const { return scan_->location; }

absl::StatusOr<Snapshot> Snapshot::Open(const StorePath& store, const SnapshotOptions& options) {
  return PublicCall([&]() -> absl::StatusOr<Snapshot> {
    ASSIGN_OR_RETURN(replay::Recovery recovery, replay::RecoverToRead(store, options));
    return Internals::SnapshotOf({std::move(recovery.state)});
  });
}

absl::StatusOr<Snapshot> Snapshot::OpenImage(const std::string& path) {
  return PublicCall([&]() -> absl::StatusOr<Snapshot> {
    ASSIGN_OR_RETURN(const auto image, replay::Image::Open({}, path));
    ASSIGN_OR_RETURN(state::State state, image.Load());
    return Internals::SnapshotOf({std::move(state)});
  });
}

uint64_t Snapshot::index() const { return Internals::LoadedOf(*this).state.index; }

absl::StatusOr<KeyCursor> Snapshot::ScanKeys(std::string_view table, uint32_t partition) const {
  return PublicCall([&]() -> absl::StatusOr<KeyCursor> {
    replay::ReadSource& source = Internals::SourceOf(*this);
    ASSIGN_OR_RETURN(const auto copy, replay::CopyPartition(source, table, partition));
    RETURN_IF_ERROR(source.Fetch(copy.value->keys, std::nullopt));
    return KeyCursor(std::make_unique<replay::KeyScan>(replay::KeyScan{copy.value}));
  });
}

}  // namespace epochal
