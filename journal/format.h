// The journal's bytes, as docs/reference/formats.md describes them. All numbers are little-endian.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "journal/io/file.h"

namespace epochal::journal {

inline constexpr uint32_t kFormatVersion = 1;

// The version of a frame in which a record has a Head. Any other frame has kFormatVersion, so that
// a release without heads can read it.
inline constexpr uint32_t kHeadsVersion = 2;

// A frame stops taking records at kFullFrameBytes, so one more record must fit below the maximum.
inline constexpr size_t kFullFrameBytes = size_t{8} << 20;
inline constexpr size_t kMaxFrameBytes = size_t{64} << 20;

using StoreId = std::array<uint64_t, 2>;
using Magic = std::array<char, 8>;

// A place between two frames.
struct Position {
  uint64_t index = 0;     // The index of the last record before this position.
  uint64_t checksum = 0;  // Of the frame that ends here. It covers all earlier frames too.

  bool operator==(const Position&) const = default;
};

// What is fixed when a store is created.
struct Identity {
  StoreId id{};
  uint64_t level = 0;  // Opaque to the journal, which stores it for the replay.

  bool operator==(const Identity&) const = default;
};

// A sealed block is a checksum, a magic, a version and a struct, padded with zeros.
// UnsealBlock takes every version from 1 to `newest`.
std::string SealBlock(const Magic& magic, std::string_view content,
                      uint64_t version = kFormatVersion);
absl::StatusOr<std::string_view> UnsealBlock(const Magic& magic, std::string_view block,
                                             std::string_view path, uint64_t offset,
                                             uint64_t newest = kFormatVersion);
uint64_t VersionOfSealed(std::string_view block);

template <typename T>
std::string_view BytesOf(const T& value) {
  static_assert(std::has_unique_object_representations_v<T>, "padding would be stored");
  return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

template <typename T>
T Load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

// The first block of a log file.
struct LogHeader {
  static constexpr Magic kMagic = {'E', 'P', 'O', 'C', 'H', 'L', 'O', 'G'};

  Identity identity;
  Position start;
};

absl::StatusOr<LogHeader> ReadLogHeader(const File& log);

// Where a frame is stored. It seeds the header's checksum, so the header verifies nowhere else.
struct FramePlace {
  StoreId store{};
  uint64_t log = 0;  // The log file's first index.
  uint64_t offset = 0;
};

struct FrameHeader {
  uint64_t checksum = 0;  // Of the rest of the header.
  uint32_t version = kFormatVersion;
  uint32_t records = 0;
  uint64_t bytes = 0;  // Of the whole frame: a multiple of kBlockBytes.
  Position previous;
  int64_t time = 0;  // Milliseconds since 1970.
  uint64_t body_checksum = 0;

  bool has_known_version() const { return version == kFormatVersion || version == kHeadsVersion; }
  Position end() const { return {previous.index + records, checksum}; }
};

struct Record {
  uint64_t index = 0;
  int64_t time = 0;
  std::string_view bytes;   // Aligned to 8.
  std::string_view head{};  // Likewise. Empty if it has none.
};

// Bytes that belong to each of many records. A frame stores them once.
struct Head {
  std::string_view bytes;  // Not empty.
  uint32_t hint = 0;       // Where the last frame that took them has them.
};

// The header at the start of `bytes`, if one verifies there.
std::optional<FrameHeader> ParseFrameHeader(std::string_view bytes, const FramePlace& place);

// Appends a whole frame's records. Returns false, having added none, if the frame does not verify.
bool ParseFrameBody(const FrameHeader& header, std::string_view frame,
                    std::vector<Record>& records);

// The wall clock in milliseconds since 1970, for FrameHeader::time.
int64_t Now();

// Collects records into one frame.
class FrameBuilder {
 public:
  // What a record or a head takes in a frame.
  static constexpr uint64_t SizeOf(size_t bytes) {
    return sizeof(uint64_t) + RoundUp(bytes, sizeof(uint64_t));
  }

  void Add(std::string_view record, Head* head = nullptr);
  void MakeRoom(uint64_t entry_bytes);  // Adding so many then needs no memory.
  void Clear();

  uint32_t records() const { return records_; }
  uint64_t frame_bytes() const { return RoundUp(buffer_.size(), kBlockBytes); }

  // Completes the frame and returns its bytes, which stay valid until the builder next changes.
  std::string_view Seal(const FramePlace& place, Position previous, int64_t time);

 private:
  // Both return the entry's offset in the frame.
  uint32_t Place(Head& head);
  uint32_t AddEntry(std::string_view bytes, uint32_t tag);

  Buffer buffer_;
  uint32_t records_ = 0;
  bool has_heads_ = false;
};

}  // namespace epochal::journal
