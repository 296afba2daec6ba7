#include "epochal/snapshot.h"

#include "replay/internals.h"
#include "replay/read/lookups.h"
#include "replay/recovery/recover.h"
#include "state/upsert/layers/entry_scan.h"

namespace epochal {

using replay::Internals;

struct replay::KeyScan {
  const state::Cow<state::Partition> partition;
  state::EntryScan entries{*partition, {.previous = false}};
  std::span<const state::ScannedEntry> unread{};  // Of its last step.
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
    while (scan.unread.empty()) {
      if (!scan.entries.Next()) return false;
      scan.unread = scan.entries.entries();
    }
    const state::Entry entry = scan.unread.front().entry;
    scan.key = entry.key();
    DescribeInto(*scan.partition, entry.location(), scan.location);
    scan.unread = scan.unread.subspan(1);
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
    if (const absl::Status present = replay::CheckRunsArePresent(state); !present.ok()) {
      return Fail(Error::kDamaged,
                  "{} needs runs beside it: {}. To move a store's state, use `epochal export`",
                  path, MessageOf(present));
    }
    return Internals::SnapshotOf({std::move(state)});
  });
}

uint64_t Snapshot::index() const { return Internals::LoadedOf(*this).state.index; }

absl::StatusOr<KeyCursor> Snapshot::ScanKeys(std::string_view table, uint32_t partition) const {
  return PublicCall([&]() -> absl::StatusOr<KeyCursor> {
    replay::ReadSource& source = Internals::SourceOf(*this);
    ASSIGN_OR_RETURN(const auto copy, replay::CopyPartition(source, table, partition));
    RETURN_IF_ERROR(source.Fetch(copy.value->keys, std::nullopt));
    return KeyCursor(std::unique_ptr<replay::KeyScan>(new replay::KeyScan{copy.value}));
  });
}

}  // namespace epochal
