#include "epochal/roaring.h"

#include <roaring/roaring.h>

#include <array>
#include <memory>

#include "journal/format.h"
#include "replay/read/roaring.h"

namespace epochal {
namespace {

using state::DocBitmap;
using OwnedRoaring = std::unique_ptr<roaring_bitmap_t, decltype(&roaring_bitmap_free)>;

OwnedRoaring Own(roaring_bitmap_t* bitmap) {
  if (bitmap == nullptr) throw std::bad_alloc();
  return {bitmap, roaring_bitmap_free};
}

std::string Serialize(const OwnedRoaring& bitmap) {
  roaring_bitmap_run_optimize(bitmap.get());
  std::string bytes(roaring_bitmap_portable_size_in_bytes(bitmap.get()), '\0');
  roaring_bitmap_portable_serialize(bitmap.get(), bytes.data());
  return bytes;
}

// A bitmap of one container in the portable format, which is the only way to give CRoaring words.
struct OneContainer {
  static constexpr uint32_t kBlocks = (1 << 16) / DocBitmap::kBlockDocs;
  static constexpr uint32_t kFewestDocs = 4097;  // The format has a list for fewer.

  uint32_t cookie = 12346;
  uint32_t containers = 1;
  uint16_t key = 0;
  uint16_t docs_less_one = 0;
  uint32_t offset = 16;
  std::array<uint64_t, size_t{kBlocks} * DocBitmap::kBlockWords> words{};
};

// Adds the blocks from `begin` to `end`, which are all that their container has.
void AddContainer(const DocBitmap& docs, size_t begin, size_t end, roaring_bitmap_t& bitmap) {
  const auto blocks = std::span(docs.blocks()).subspan(begin, end - begin);
  const auto words =
      std::span(docs.words())
          .subspan(begin * DocBitmap::kBlockWords, blocks.size() * DocBitmap::kBlockWords);
  const DocBitmap part = DocBitmap::From(blocks, words).value();
  if (part.size() < OneContainer::kFewestDocs) {
    const std::vector<uint32_t> list = part.List();
    roaring_bitmap_add_many(&bitmap, list.size(), list.data());
    return;
  }
  OneContainer dense{.key = static_cast<uint16_t>(blocks[0] / OneContainer::kBlocks),
                     .docs_less_one = static_cast<uint16_t>(part.size() - 1)};
  for (size_t i = 0; i < blocks.size(); ++i) {
    std::ranges::copy(
        words.subspan(i * DocBitmap::kBlockWords, DocBitmap::kBlockWords),
        &dense.words[size_t{blocks[i] % OneContainer::kBlocks} * DocBitmap::kBlockWords]);
  }
  const std::string_view bytes = journal::BytesOf(dense);
  roaring_bitmap_or_inplace(
      &bitmap, Own(roaring_bitmap_portable_deserialize_safe(bytes.data(), bytes.size())).get());
}

}  // namespace

std::string ToRoaring(std::span<const uint32_t> docs) {
  return Serialize(Own(roaring_bitmap_of_ptr(docs.size(), docs.data())));
}

std::string replay::RoaringOf(const DocBitmap& docs) {
  const OwnedRoaring bitmap = Own(roaring_bitmap_create());
  const std::vector<uint32_t>& blocks = docs.blocks();
  for (size_t begin = 0, end = 0; begin < blocks.size(); begin = end) {
    const uint32_t key = blocks[begin] / OneContainer::kBlocks;
    while (end < blocks.size() && blocks[end] / OneContainer::kBlocks == key) ++end;
    AddContainer(docs, begin, end, *bitmap);
  }
  return Serialize(bitmap);
}

}  // namespace epochal
