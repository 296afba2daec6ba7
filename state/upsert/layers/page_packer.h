#pragma once

#include <deque>
#include <optional>
#include <string>

#include "state/upsert/layers/entry_scan.h"

namespace epochal::state {

// Makes the pages of a map that has exactly a partition's entries of one role, a page at a time. It
// is how a partition that is not flat gets into a bundle, or into an image without runs.
class PagePacker {
 public:
  // `partition` must outlive the packer, unchanged.
  PagePacker(const Partition& partition, Role role);

  // The page that begins at `prefix`, which is 0 or the end of another of the pages. The same
  // prefix always gives the same bytes. Pages come fastest in their order.
  Cow<Page> PageAt(uint32_t prefix);

 private:
  struct Waiting {
    KeyHash hash;
    size_t offset;  // In `bytes_`.
  };

  void Restart(uint32_t prefix);
  bool ReadMore();
  Entry EntryOf(const Waiting& waiting) const { return {&bytes_[waiting.offset], strings_}; }

  const Partition& partition_;
  const Role role_;
  const bool strings_;
  const uint64_t count_;
  std::optional<EntryScan> scan_;
  uint64_t next_prefix_ = 0;
  std::deque<Waiting> waiting_;  // Scanned, and in no page yet.
  std::string bytes_;
};

}  // namespace epochal::state
