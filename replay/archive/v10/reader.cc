#include <lz4.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>

#include <simdjson.h>

#include "base/errors.h"
#include "base/text.h"
#include "journal/format.h"
#include "replay/archive/v10/v10.h"

namespace epochal::archive {
namespace {

using simdjson::dom::element;

constexpr size_t kCodecAt = 1;
constexpr size_t kDecodedSizeAt = 2;
constexpr size_t kStoredSizeAt = 6;
constexpr uint8_t kLzf = 0;

// UTF-8 sorts as UTF-16 does, except that the latter has U+E000 to U+FFFF after the higher planes.
bool JavaLess(std::string_view a, std::string_view b) {
  const auto rank = [](uint8_t byte) { return byte == 0xee || byte == 0xef ? byte + 0x10 : byte; };
  return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end(),
                                      [rank](char x, char y) { return rank(x) < rank(y); });
}

absl::Status Malformed(std::string_view source, std::string_view what) {
  return Fail(Error::kDamaged, "{} is not a valid V10 file: {}", source, what);
}

std::string Decode(std::string_view header) {
  const auto codec = static_cast<Codec>(header[kCodecAt]);
  const std::string_view stored =
      header.substr(codec == Codec::kNone ? kStoredSizeAt : kPreambleBytes);
  std::string text(journal::Load<uint32_t>(&header[kDecodedSizeAt]), '\0');
  size_t size = stored.size();
  if (codec == Codec::kZstd) {
    size = ZSTD_decompress(text.data(), text.size(), stored.data(), stored.size());
    if (ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation) throw std::bad_alloc();
  } else if (codec == Codec::kLz4) {
    size = LZ4_decompress_safe(stored.data(), text.data(), static_cast<int>(stored.size()),
                               static_cast<int>(text.size()));
  } else {
    stored.copy(text.data(), text.size());
  }
  if (size != text.size())
    throw std::runtime_error("its metadata does not decode to the length that it names");
  return text;
}

// A JSON object in the metadata. Throws std::runtime_error if the object is malformed.
class Members {
 public:
  Members(element value, std::string owner) : owner_(std::move(owner)) {
    if (value.get(object_) != simdjson::SUCCESS) Refuse("is no object");
  }

  // The parser lets a repeated member pass.
  element operator[](std::string_view name) const {
    std::optional<element> found;
    for (const auto member : object_) {
      if (member.key != name) continue;
      if (found) Refuse(fmt::format("has {} twice", name));
      found = member.value;
    }
    if (!found) Refuse(fmt::format("lacks {}", name));
    return *found;
  }

  // `past` is the error message for a number above `most`.
  uint64_t Number(std::string_view name, uint64_t most, std::string_view past) const {
    uint64_t number = 0;
    if ((*this)[name].get(number) != simdjson::SUCCESS)
      Refuse(fmt::format("has a {} that is no whole number from 0", name));
    if (number > most) Refuse(past);
    return number;
  }

  [[noreturn]] void Refuse(std::string_view what) const {
    throw std::runtime_error(fmt::format("{} {}", owner_, what));
  }

 private:
  simdjson::dom::object object_;
  const std::string owner_;
};

void ReadContainers(simdjson::dom::array list, uint64_t object_bytes, Layout& layout) {
  constexpr std::string_view kPast = "lies past the end of the object, which may be cut short";
  for (const element value : list) {
    const Members members(value, fmt::format("container {}", layout.containers.size()));
    const uint64_t offset =
        layout.header_bytes +
        members.Number("startOffset", object_bytes - layout.header_bytes, kPast);
    members.Number("size", kMaxContainerBytes, "is larger than 2^31 - 1 bytes");
    layout.containers.push_back({offset, members.Number("size", object_bytes - offset, kPast)});
  }
  std::vector<Container> sorted = layout.containers;
  std::erase_if(sorted, [](Container container) { return container.size == 0; });
  std::sort(sorted.begin(), sorted.end(),
            [](Container a, Container b) { return a.offset < b.offset; });
  const auto overlap = [](Container a, Container b) { return a.offset + a.size > b.offset; };
  if (std::adjacent_find(sorted.begin(), sorted.end(), overlap) != sorted.end()) {
    throw std::runtime_error("two containers overlap");
  }
}

void ReadFiles(simdjson::dom::object map, Layout& layout) {
  constexpr std::string_view kPast = "lies past the end of its container";
  for (const auto entry : map) {
    const Members members(entry.value, "file " + Quote(entry.key));
    const uint64_t number = members.Number("container", UINT64_MAX, "");
    if (number >= layout.containers.size()) members.Refuse("is in a container that does not exist");
    const Container container = layout.containers[number];
    const uint64_t offset = members.Number("startOffset", container.size, kPast);
    layout.files.push_back({std::string(entry.key),
                            members.Number("size", container.size - offset, kPast),
                            static_cast<uint32_t>(number), container.offset + offset});
  }
}

void Index(Layout& layout) {
  std::vector<InternalFile>& files = layout.files;
  std::sort(files.begin(), files.end(),
            [](const auto& a, const auto& b) { return JavaLess(a.name, b.name); });
  for (size_t i = 0; i < files.size(); ++i) {
    if (i > 0 && files[i].name == files[i - 1].name) {
      throw std::runtime_error(fmt::format("two files are named {}", Quote(files[i].name)));
    }
    if (files[i].size > 0) layout.by_offset.push_back(i);
  }
  std::vector<size_t>& order = layout.by_offset;
  std::sort(order.begin(), order.end(),
            [&](size_t a, size_t b) { return files[a].offset < files[b].offset; });
  const auto overlap = std::adjacent_find(order.begin(), order.end(), [&](size_t a, size_t b) {
    return files[a].offset + files[a].size > files[b].offset;
  });
  if (overlap == order.end()) return;
  throw std::runtime_error(fmt::format("files {} and {} overlap", Quote(files[overlap[0]].name),
                                       Quote(files[overlap[1]].name)));
}

}  // namespace

std::optional<size_t> Layout::Find(std::string_view name) const {
  const auto at =
      std::partition_point(files.begin(), files.end(),
                           [name](const InternalFile& file) { return JavaLess(file.name, name); });
  if (at == files.end() || at->name != name) return std::nullopt;
  return at - files.begin();
}

absl::StatusOr<uint64_t> HeaderSize(std::string_view start, uint64_t object_bytes,
                                    std::string_view source) {
  if (start.starts_with("PK")) {
    return Malformed(source,
                     "its version byte is 0x50, as in a zip file, which cannot be read by ranges");
  }
  if (!start.empty() && start[0] != kV10) {
    return Malformed(source, fmt::format("its version byte is {:#04x}, not 0x0a",
                                         static_cast<uint8_t>(start[0])));
  }
  if (start.size() < kPreambleBytes) return Malformed(source, "its header is truncated");
  const auto codec = static_cast<Codec>(start[kCodecAt]);
  if (static_cast<uint8_t>(codec) == kLzf) {
    return Fail(Error::kDamaged,
                "{}: its metadata is compressed with LZF, a codec that is not supported; have it "
                "written with LZ4, zstd or no compression",
                source);
  }
  if (codec != Codec::kNone && codec != Codec::kUncompressed && codec != Codec::kLz4 &&
      codec != Codec::kZstd) {
    return Malformed(source, fmt::format("its codec byte is {:#04x}, which is unknown",
                                         static_cast<uint8_t>(codec)));
  }
  const auto decoded = journal::Load<int32_t>(&start[kDecodedSizeAt]);
  const int32_t stored =
      codec == Codec::kNone ? decoded : journal::Load<int32_t>(&start[kStoredSizeAt]);
  for (const int32_t length : {decoded, stored}) {
    if (length > 0 && static_cast<uint32_t>(length) <= kMaxMetadataBytes) continue;
    return Malformed(
        source, fmt::format("its metadata has the length {}, which is not from 1 to {} MiB", length,
                            kMaxMetadataBytes >> 20));
  }
  const uint64_t size = (codec == Codec::kNone ? kStoredSizeAt : kPreambleBytes) + stored;
  if (size > object_bytes) return Malformed(source, "its header is truncated");
  return size;
}

absl::StatusOr<Layout> ParseHeader(std::string_view header, uint64_t object_bytes,
                                   std::string_view source) {
  Layout layout;
  ASSIGN_OR_RETURN(layout.header_bytes,
                   HeaderSize(header, std::min(header.size(), object_bytes), source));
  try {
    simdjson::dom::parser parser;
    const Members root(parser.parse(Decode(header.substr(0, layout.header_bytes))), "its metadata");
    ReadContainers(root["containers"].get_array(), object_bytes, layout);
    ReadFiles(root["files"].get_object(), layout);
    Index(layout);
  } catch (const simdjson::simdjson_error& error) {
    if (error.error() == simdjson::MEMALLOC) throw std::bad_alloc();
    return Malformed(source, fmt::format("its metadata is bad JSON: {}", error.what()));
  } catch (const std::runtime_error& error) {
    return Malformed(source, error.what());
  }
  return layout;
}

}  // namespace epochal::archive
