// The header of a V10 file, as docs/reference/formats.md describes it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "epochal/segment_file.h"

namespace epochal::archive {

inline constexpr uint8_t kV10 = 0x0a;

// This many bytes at the start of a file are always enough to compute the header's size.
inline constexpr size_t kPreambleBytes = 10;

// Enough for two million files. Bounds what an untrusted header can make a reader allocate.
inline constexpr uint32_t kMaxMetadataBytes = uint32_t{256} << 20;

struct Container {
  uint64_t offset = 0;  // From the start of the object.
  uint64_t size = 0;
};

struct Layout {
  uint64_t header_bytes = 0;
  std::vector<Container> containers;
  // Sorted by name in UTF-16 order, as in Java. A file's position is its bit in the cache.
  std::vector<InternalFile> files;
  std::vector<size_t> by_offset;  // The positions of the non-empty files, sorted by offset.

  std::optional<size_t> Find(std::string_view name) const;
};

// HeaderSize and ParseHeader accept any bytes, and fail with kDamaged. Errors name `source`.
absl::StatusOr<uint64_t> HeaderSize(std::string_view start, uint64_t object_bytes,
                                    std::string_view source);
absl::StatusOr<Layout> ParseHeader(std::string_view header, uint64_t object_bytes,
                                   std::string_view source);

// What the header says of a NewFile.
struct FileLabel {
  std::string_view name;
  uint64_t size = 0;
  std::string_view bundle{};
};

absl::StatusOr<std::string> MakeHeaderFor(std::span<const FileLabel> files,
                                          const WriteOptions& options);
absl::StatusOr<std::string> MakeHeader(std::span<const NewFile> files, const WriteOptions& options);

}  // namespace epochal::archive
