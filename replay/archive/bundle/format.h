// A bundle's internal files are an image's values under their keys, and a seal.
#pragma once

#include <cstdint>
#include <string_view>

#include "journal/checksum.h"
#include "journal/format.h"

namespace epochal::archive {

// A sealed block, which gives a bundle its format version and detects a missing file.
struct BundleSeal {
  static constexpr std::string_view kName = "bundle";
  static constexpr journal::Magic kMagic = {'E', 'P', 'O', 'C', 'H', 'B', 'D', 'L'};

  void Add(std::string_view name, uint64_t size) { sum += journal::Checksum(name, size); }

  uint64_t sum = 0;  // Covers the name and size of every other file.
};

// A bundle stores its files by kind, so that what is read together lies together.
enum class EntryKind {
  kHead,  // The header, the root, a table or a view: enough to list the names.
  kPart,  // Any other data of a table or a view, except its pages.
  kPage,
};

inline EntryKind KindOf(std::string_view key) {
  if (key.find("/page/") != key.npos || key.find("/previous/") != key.npos) return EntryKind::kPage;
  return key.find('/') == key.rfind('/') ? EntryKind::kHead : EntryKind::kPart;
}

}  // namespace epochal::archive
