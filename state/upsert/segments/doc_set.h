#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "state/cow/cow.h"
#include "state/upsert/segments/doc_bitmap.h"

namespace epochal::state {

// A set of a segment's docs. Its copies share one bitmap, and each lists the few docs in which it
// differs from that. So a change beside an open query costs that list, and only now and then the
// bitmap. A set without copies changes its bitmap in place.
class DocSet {
 public:
  DocSet() = default;
  // `fingerprint` is the set's, or 0 if that is not known.
  explicit DocSet(DocBitmap bitmap, uint64_t fingerprint = 0);

  uint32_t size() const { return bitmap_->size() + surplus_; }

  bool Contains(uint32_t doc) const {
    return bitmap_->Contains(doc) != std::binary_search(flipped_.begin(), flipped_.end(), doc);
  }

  void Prefetch(uint32_t doc) const { bitmap_->Prefetch(doc); }

  void Add(uint32_t doc) { MayWrite(1) ? bitmap_.Mutable().Add(doc) : Flip({&doc, 1}, true); }
  void Remove(uint32_t doc) {
    MayWrite(1) ? bitmap_.Mutable().Remove(doc) : Flip({&doc, 1}, false);
  }

  // These are faster for many docs. AddAll needs them in ascending order.
  void AddAll(std::span<const uint32_t> docs) {
    MayWrite(docs.size()) ? bitmap_.Mutable().AddAll(docs) : Flip(docs, true);
  }
  void RemoveAll(std::span<const uint32_t> docs) {
    MayWrite(docs.size()) ? bitmap_.Mutable().RemoveAll(docs) : Flip(docs, false);
  }

  // Visits the docs in ascending order.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    auto next = flipped_.begin();
    bitmap_->ForEach([&](uint32_t doc) {
      for (; next != flipped_.end() && *next < doc; ++next) visit(*next);
      if (next != flipped_.end() && *next == doc) {
        ++next;
      } else {
        visit(doc);
      }
    });
    std::for_each(next, flipped_.end(), visit);
  }

  // The memory that it takes, some of which copies may share.
  size_t bytes() const {
    return bitmap_->words().capacity() * sizeof(uint64_t) +
           (bitmap_->blocks().capacity() + flipped_.capacity()) * sizeof(uint32_t);
  }

  // The same docs as one bitmap.
  Cow<DocBitmap> Flattened() const;

  // XXH64 of the docs, ascending, as 32-bit words. It is remembered until the set changes.
  uint64_t Fingerprint() const;

 private:
  // A cached fingerprint. Atomic, because threads that read one copy may fill it in concurrently.
  struct KnownHash {
    KnownHash() = default;
    KnownHash(const KnownHash& other) noexcept { *this = other; }
    KnownHash& operator=(const KnownHash& other) noexcept {
      if (this != &other) value.store(other.value, std::memory_order_relaxed);
      return *this;
    }

    std::atomic<uint64_t> value = 0;  // 0 if it is not known.
  };

  // Whether that many changes are to be made in the bitmap, which then lacks no earlier one.
  bool MayWrite(size_t changes) {
    fingerprint_.value.store(0, std::memory_order_relaxed);
    return (flipped_.empty() && !IsShared()) || FlattenFor(changes);
  }
  bool IsShared() const { return !bitmap_.empty() && bitmap_.shared(); }
  bool FlattenFor(size_t changes);
  void Flatten();
  void Flip(std::span<const uint32_t> docs, bool present);

  Cow<DocBitmap> bitmap_;
  std::vector<uint32_t> flipped_;  // Ascending. The docs for which the bitmap is wrong.
  int32_t surplus_ = 0;            // How many more docs the set has than the bitmap.
  mutable KnownHash fingerprint_;
};

}  // namespace epochal::state
