// Dividing a key map among threads. Neither step reads an entry, unless it must split a page.
#include <algorithm>
#include <bit>
#include <span>

#include "state/upsert/keys/key_map.h"

namespace epochal::state {
namespace {

// The longest steps through a part of the directory that miss none of its pages. Keys that share a
// bucket make the whole directory deep, and the other parts must not pay for that.
size_t StrideOf(std::span<const uint32_t> directory) {
  size_t stride = directory.size();
  for (size_t at = 0; at < directory.size() && stride > 1; at += stride) {
    while (directory[at] != directory[at + stride - 1]) stride /= 2;
  }
  return stride;
}

}  // namespace

std::vector<KeyMap> KeyMap::Lend(uint32_t bits) {
  std::vector<KeyMap> parts(size_t{1} << bits);
  if (pages_.empty()) return parts;
  for (uint64_t at = 0; at < PositionRange::kEnd; at += PositionRange::kEnd >> bits) {
    const KeyHash first{.position = static_cast<uint32_t>(at)};
    while (PageOf(first).shape().depth < bits) Rebuild(PageNumber(first), /*split=*/true, first, 0);
  }
  std::span<const uint32_t> rest(directory_);
  const size_t width = directory_.size() >> bits;
  for (KeyMap& part : parts) {
    const size_t stride = StrideOf(rest.first(width));
    part.depth_ = depth_ - std::countr_zero(stride);
    part.strings_ = strings_;
    part.seed_ = seed_;
    part.size_ = size_;
    part.directory_.reserve(width / stride);
    for (size_t at = 0; at < width; at += stride) {
      if (at == 0 || rest[at] != rest[at - 1]) part.pages_.push_back(std::move(pages_[rest[at]]));
      part.directory_.push_back(part.pages_.size() - 1);
    }
    rest = rest.subspan(width);
  }
  return parts;
}

void KeyMap::TakeBack(std::vector<KeyMap> parts) {
  if (pages_.empty()) return;
  for (const KeyMap& part : parts) depth_ = std::max(depth_, part.depth_);
  directory_.resize(size_t{1} << depth_);
  pages_.clear();
  const uint64_t lent = size_;
  uint32_t* place = directory_.data();
  for (KeyMap& part : parts) {
    for (const uint32_t number : part.directory_)
      place = std::fill_n(place, size_t{1} << (depth_ - part.depth_), pages_.size() + number);
    std::ranges::move(part.pages_, std::back_inserter(pages_));
    size_ += part.size_ - lent;
  }
}

}  // namespace epochal::state
