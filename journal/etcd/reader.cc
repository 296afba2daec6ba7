#include <algorithm>
#include <deque>
#include <utility>

#include <fmt/core.h>

#include "base/errors.h"
#include "journal/etcd/listing.h"
#include "journal/etcd/packing.h"

namespace epochal::journal::etcd {
namespace {

constexpr uint64_t kMostKeys = 128;  // Per reply, which bounds a reply to 64 MiB.
constexpr size_t kReplyBytes = size_t{4} << 20;

// Reads at the listing's revision, so a concurrent trim does not affect it.
class FrameReader : public Cursor {
 public:
  FrameReader(Keyspace& keys, const Meta& meta, const Range& range, Position goal)
      : keys_(keys),
        meta_(meta),
        range_(range),
        goal_(goal),
        end_{range.after, range.after_checksum.value_or(0)},
        next_key_(keys.FrameKey(range.after + 1)) {}

  End end() const override { return {end_}; }

  absl::Status Open() override {
    if (range_.after < meta_.start.index)
      return Fault(fmt::format("it starts after index {}", meta_.start.index));
    const uint64_t known = std::max(range_.acknowledged, range_.after_checksum ? range_.after : 0);
    if (known > meta_.head.index) {
      lost_up_to_ = known;
      return Fault(
          fmt::format("it ends at index {}, but had reached {}; was etcd restored from a backup?",
                      meta_.head.index, known));
    }
    if (range_.after >= goal_.index) {
      if (range_.after_checksum && end_ != goal_) return OtherHistory();
      end_ = goal_;
    }
    return frames_.empty() ? Fetch() : absl::OkStatus();
  }

  absl::StatusOr<bool> Read(Chunk& chunk) override {
    if (frames_.empty()) RETURN_IF_ERROR(std::exchange(opened_, true) ? Fetch() : Open());
    if (frames_.empty()) {
      if (end_ == goal_) return false;
      return end_.index == goal_.index ? OtherHistory() : Unverified(end_.index + 1);
    }
    opened_ = true;
    chunk.source = keys_.name();
    chunk.damaged = [](const Chunk& read, const Record& /*record*/, std::string_view what) {
      return Fail(Error::kDamaged, "{} is damaged: {}", read.source, what);
    };
    chunk.records.clear();
    size_t size = 0;
    for (auto frame = frames_.begin(); frame != frames_.end() && size < kReplyBytes; ++frame)
      size += frame->header.bytes;
    chunk.buffer.Resize(size);
    for (char* at = chunk.buffer.data(); at < chunk.buffer.data() + size; frames_.pop_front()) {
      const FrameHeader& header = frames_.front().header;
      if (!Unpack(frames_.front().bytes, {at, header.bytes}) ||
          !ParseFrameBody(header, {at, header.bytes}, chunk.records))
        break;
      at += header.bytes;
      end_ = header.end();
    }
    if (chunk.records.empty()) return Unverified(end_.index + 1);
    std::erase_if(chunk.records,
                  [this](const Record& record) { return record.index <= range_.after; });
    return true;
  }

 private:
  struct Frame {
    FrameHeader header;
    std::string bytes;  // As Pack returns them.
  };

  // Fetches pieces until `frames_` has a whole frame, or the range has no more.
  absl::Status Fetch() {
    while (frames_.empty() && stopped_.ok() && keys_.IndexIn(next_key_) <= goal_.index) {
      // etcd walks all of a range whatever the limit, so the range is kept to about one reply.
      const uint64_t first = keys_.IndexIn(next_key_);
      const std::string end = keys_.FrameKey(std::min(first + span_, goal_.index + 1));
      ASSIGN_OR_RETURN(Reply reply, keys_.client().Run(Transaction().Get({next_key_, end}, limit_,
                                                                         meta_.revision)));
      Reply::Found& found = reply.found.at(0);
      next_key_ = found.more ? found.pairs.back().first + '\0' : end;
      size_t bytes = 1;
      for (const auto& [key, value] : found.pairs) {
        if (keys_.IndexIn(key) != pieces_index_) Complete();
        pieces_index_ = keys_.IndexIn(key);
        pieces_ += value;
        bytes += value.size();
      }
      if (!found.more) Complete();
      span_ = std::max(kMostKeys, 2 * (keys_.IndexIn(next_key_) - first));
      if (!found.pairs.empty())
        limit_ = std::clamp<uint64_t>(kReplyBytes * found.pairs.size() / bytes, 1, kMostKeys);
    }
    return frames_.empty() ? stopped_ : absl::OkStatus();
  }

  void Complete() {
    std::string bytes = std::exchange(pieces_, {});
    if (bytes.empty() || !stopped_.ok()) return;
    const std::optional<FrameHeader> header = ParseFrameHeader(bytes, {meta_.identity->id});
    const Position last = frames_.empty() ? end_ : frames_.back().header.end();
    // Without a checksum, the range may start within a frame.
    const bool loose = last.index == range_.after && !range_.after_checksum;
    if (header && !header->has_known_version()) {
      stopped_ =
          TooNew(keys_.name(), fmt::format("a frame has format version {}", header->version));
    } else if (!header || header->end().index != pieces_index_ ||
               header->previous.index > last.index) {
      stopped_ = Unverified(last.index + 1);
    } else if (!loose && header->previous != last) {
      stopped_ = OtherHistory();
    } else {
      frames_.push_back({*header, std::move(bytes)});
    }
  }

  absl::Status Fault(std::string_view what) const {
    return absl::DataLossError(fmt::format("{} is damaged: {}", keys_.name(), what));
  }
  absl::Status OtherHistory() const {
    return Fault(fmt::format(
        "after index {} it has another history than the one that was read before", end_.index));
  }
  absl::Status Unverified(uint64_t index) {
    lost_up_to_ = meta_.head.index;
    return Fault(fmt::format(
        "the frame with index {} is missing or does not verify; the journal had reached index {}",
        index, lost_up_to_));
  }

  Keyspace& keys_;
  const Meta& meta_;
  const Range range_;
  const Position goal_;
  Position end_;
  bool opened_ = false;
  std::string next_key_;
  uint64_t span_ = kMostKeys;
  uint64_t limit_ = kMostKeys / 4;
  std::string pieces_;
  uint64_t pieces_index_ = 0;  // The last index of the frame that `pieces_` belongs to.
  std::deque<Frame> frames_;
  absl::Status stopped_;  // The error to return once `frames_` is used up.
};

}  // namespace

std::unique_ptr<Cursor> Listing::ReadTo(const Range& range, Position end) const {
  return std::make_unique<FrameReader>(*keys_, meta_, range, end);
}

}  // namespace epochal::journal::etcd
