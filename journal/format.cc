#include "journal/format.h"

#include <chrono>

#include <fmt/core.h>

#include "base/errors.h"
#include "journal/checksum.h"

namespace epochal::journal {
namespace {

// A record is its size as one word, then its bytes, padded to a word.
constexpr size_t kWord = sizeof(uint64_t);

struct BlockPrefix {
  uint64_t checksum;  // Of the rest of the block.
  Magic magic;
  uint64_t version;
};

uint64_t HeaderChecksum(const FrameHeader& header, const FramePlace& place) {
  return Checksum(BytesOf(header).substr(sizeof(header.checksum)), Checksum(BytesOf(place)));
}

}  // namespace

std::string SealBlock(const Magic& magic, std::string_view content) {
  std::string block(BytesOf(BlockPrefix{0, magic, kFormatVersion}));
  block += content;
  block.resize(kBlockBytes);
  block.replace(0, kWord, BytesOf(Checksum(std::string_view(block).substr(kWord))));
  return block;
}

absl::StatusOr<std::string_view> UnsealBlock(const Magic& magic, std::string_view block,
                                             std::string_view path, uint64_t offset) {
  if (block.size() < kBlockBytes)
    return Damaged(path, offset + block.size(), "the file ends early");
  const auto prefix = Load<BlockPrefix>(block.data());
  if (prefix.checksum != Checksum(block.substr(kWord, kBlockBytes - kWord))) {
    return Damaged(path, offset, "the block's checksum does not match");
  }
  if (prefix.magic != magic) return Damaged(path, offset, "it is another kind of file");
  if (prefix.version != kFormatVersion) {
    return TooNew(path, fmt::format("its format is version {}", prefix.version));
  }
  return block.substr(sizeof(BlockPrefix));
}

absl::StatusOr<LogHeader> ReadLogHeader(const File& log) {
  std::string block(kBlockBytes, '\0');
  ASSIGN_OR_RETURN(const size_t read, log.Read(0, block));
  block.resize(read);
  ASSIGN_OR_RETURN(const std::string_view content,
                   UnsealBlock(LogHeader::kMagic, block, log.path(), 0));
  return Load<LogHeader>(content.data());
}

std::optional<FrameHeader> ParseFrameHeader(std::string_view bytes, const FramePlace& place) {
  if (bytes.size() < sizeof(FrameHeader)) return std::nullopt;
  const auto header = Load<FrameHeader>(bytes.data());
  if (header.checksum != HeaderChecksum(header, place)) return std::nullopt;
  const bool sized = header.bytes >= kBlockBytes && header.bytes <= kMaxFrameBytes &&
                     header.bytes % kBlockBytes == 0 && header.records > 0;
  // Another version may have other size rules. Return its header so the caller reports the version.
  return sized || header.version != kFormatVersion ? std::optional(header) : std::nullopt;
}

bool ParseFrameBody(const FrameHeader& header, std::string_view frame,
                    std::vector<Record>& records) {
  if (frame.size() != header.bytes) return false;
  std::string_view body = frame.substr(sizeof(FrameHeader));
  if (header.body_checksum != Checksum(body)) return false;
  const size_t before = records.size();
  for (uint64_t i = 1; i <= header.records; ++i) {
    if (body.size() < kWord || Load<uint64_t>(body.data()) > body.size() - kWord) {
      records.resize(before);
      return false;
    }
    const auto size = Load<uint64_t>(body.data());
    records.push_back({header.previous.index + i, header.time, body.substr(kWord, size)});
    body.remove_prefix(kWord + RoundUp(size, kWord));
  }
  return true;
}

int64_t Now() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

uint64_t FrameBuilder::SpaceFor(size_t record_bytes) {
  return RoundUp(sizeof(FrameHeader) + kWord + record_bytes, kBlockBytes);
}

void FrameBuilder::Add(std::string_view record) {
  const size_t start = records_ == 0 ? sizeof(FrameHeader) : buffer_.size();
  buffer_.Resize(start + kWord + RoundUp(record.size(), kWord));
  const uint64_t size = record.size();
  std::memset(buffer_.data() + buffer_.size() - kWord, 0, kWord);
  std::memcpy(buffer_.data() + start, &size, kWord);
  record.copy(buffer_.data() + start + kWord, size);
  ++records_;
}

void FrameBuilder::Clear() {
  buffer_.Resize(0);
  records_ = 0;
}

std::string_view FrameBuilder::Seal(const FramePlace& place, Position previous, int64_t time) {
  const size_t used = buffer_.size();
  buffer_.Resize(frame_bytes());
  std::memset(buffer_.data() + used, 0, buffer_.size() - used);
  FrameHeader header{.records = records_,
                     .bytes = buffer_.size(),
                     .previous = previous,
                     .time = time,
                     .body_checksum = Checksum(buffer_.view().substr(sizeof(FrameHeader)))};
  header.checksum = HeaderChecksum(header, place);
  std::memcpy(buffer_.data(), &header, sizeof(header));
  return buffer_.view();
}

}  // namespace epochal::journal
