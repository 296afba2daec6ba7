#include <lz4.h>
#include <zstd.h>

#include <set>

#include "base/boundaries.h"
#include "base/text.h"
#include "journal/format.h"
#include "replay/archive/object/upload.h"
#include "replay/archive/v10/v10.h"

namespace epochal::archive {
namespace {

uint64_t SizeOf(std::span<const std::string_view> pieces) {
  uint64_t size = 0;
  for (const std::string_view piece : pieces) size += piece.size();
  return size;
}

absl::StatusOr<std::string> MetadataOf(std::span<const FileLabel> files, uint64_t container_bytes) {
  struct Filled {
    uint64_t offset;
    uint64_t size;
    std::string_view bundle;
  };
  std::vector<Filled> containers;
  std::set<std::string_view> names;
  std::string text = R"({"files":{)";
  uint64_t total = 0;
  for (const FileLabel& file : files) {
    const uint64_t size = file.size;
    if (!IsUtf8(file.name) || file.name.find(',') != std::string::npos ||
        !names.insert(file.name).second) {
      return Fail(Error::kInvalid, "the name {} is repeated, has a comma or is not UTF-8",
                  Quote(file.name));
    }
    if (size > container_bytes) {
      return Fail(Error::kLimit, "{} is larger than a container, of {} bytes", Quote(file.name),
                  container_bytes);
    }
    if (containers.empty() || containers.back().bundle != file.bundle ||
        containers.back().size + size > container_bytes) {
      containers.push_back({total, 0, file.bundle});
    }
    if (names.size() > 1) text += ',';
    AppendQuoted(file.name, text);
    text += fmt::format(R"(:{{"container":{},"startOffset":{},"size":{}}})", containers.size() - 1,
                        containers.back().size, size);
    containers.back().size += size;
    total += size;
  }
  text += R"(},"containers":[)";
  for (const Filled& container : containers) {
    text += fmt::format(R"({}{{"startOffset":{},"size":{})", text.back() == '[' ? "" : ",",
                        container.offset, container.size);
    if (!container.bundle.empty()) AppendQuoted(container.bundle, text += R"(,"bundle":)");
    text += '}';
  }
  text += "]}";
  if (text.size() <= kMaxMetadataBytes) return text;
  return Fail(Error::kLimit, "{} files need more than {} MiB of metadata", files.size(),
              kMaxMetadataBytes >> 20);
}

// Druid 37 cannot read zstd metadata that decodes to more than 64 KiB, but reads LZ4 of that size.
Codec CodecFor(size_t metadata_bytes, Codec wanted) {
  constexpr size_t kMaxZstdBytes = size_t{64} << 10;
  return wanted == Codec::kZstd && metadata_bytes > kMaxZstdBytes ? Codec::kLz4 : wanted;
}

// Returns an empty string if compression saves nothing.
std::string Compress(std::string_view text, Codec codec) {
  std::string stored(text.size() - sizeof(int32_t), '\0');
  size_t size = 0;
  if (codec == Codec::kLz4) {
    size = LZ4_compress_default(text.data(), stored.data(), static_cast<int>(text.size()),
                                static_cast<int>(stored.size()));
  } else if (codec == Codec::kZstd) {
    const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
    if (context == nullptr) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    size = ZSTD_compress2(context.get(), stored.data(), stored.size(), text.data(), text.size());
  }
  stored.resize(ZSTD_isError(size) != 0 ? 0 : size);
  return stored;
}

}  // namespace

absl::StatusOr<std::string> MakeHeader(std::span<const NewFile> files,
                                       const WriteOptions& options) {
  std::vector<FileLabel> labels;
  labels.reserve(files.size());
  for (const NewFile& file : files) labels.push_back({file.name, SizeOf(file.pieces), file.bundle});
  return MakeHeaderFor(labels, options);
}

absl::StatusOr<std::string> MakeHeaderFor(std::span<const FileLabel> files,
                                          const WriteOptions& options) {
  ASSIGN_OR_RETURN(const std::string text,
                   MetadataOf(files, std::min(options.container_bytes, kMaxContainerBytes)));
  const Codec codec = CodecFor(text.size(), options.codec);
  const std::string stored = codec == Codec::kUncompressed ? text : Compress(text, codec);
  std::string header = {static_cast<char>(kV10),
                        static_cast<char>(stored.empty() ? Codec::kNone : codec)};
  header += journal::BytesOf(static_cast<int32_t>(text.size()));
  if (stored.empty()) return header + text;
  header += journal::BytesOf(static_cast<int32_t>(stored.size()));
  return header + stored;
}

absl::StatusOr<uint64_t> WriteSegmentFile(const std::string& url, std::span<const NewFile> files,
                                          const WriteOptions& options) {
  return PublicCall([&]() -> absl::StatusOr<uint64_t> {
    ASSIGN_OR_RETURN(const std::string header, MakeHeader(files, options));
    std::vector<std::string_view> pieces = {header};
    for (const NewFile& file : files)
      pieces.insert(pieces.end(), file.pieces.begin(), file.pieces.end());
    RETURN_IF_ERROR(Upload(url, pieces, options));
    return SizeOf(pieces);
  });
}

}  // namespace epochal::archive
