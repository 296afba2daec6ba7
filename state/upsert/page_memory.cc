#include "state/upsert/page_memory.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

namespace epochal::state {
namespace {

constexpr size_t kSlabBytes = size_t{2} << 20;  // One huge page.
constexpr size_t kSlabPages = kSlabBytes / kPageBytes;
constexpr uint32_t kAllFree = 0xffffffff;  // A bit for each page of a slab.
static_assert(kSlabPages == 32);

char* SlabOf(char* memory) { return memory - reinterpret_cast<uintptr_t>(memory) % kSlabBytes; }

char* MapSlab() {
  void* mapped =
      mmap(nullptr, 2 * kSlabBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  char* begin = static_cast<char*>(mapped);
  char* slab = SlabOf(begin + kSlabBytes);
  munmap(begin, slab - begin);
  if (slab != begin + kSlabBytes) munmap(slab + kSlabBytes, begin + kSlabBytes - slab);
  madvise(slab, kSlabBytes, MADV_HUGEPAGE);  // Without huge pages it is only slower.
  ASAN_POISON_MEMORY_REGION(slab, kSlabBytes);
  return slab;
}

// With its page faults behind it.
[[gnu::no_sanitize_address]] char* MapTouchedSlab() {
  char* slab = MapSlab();
  for (size_t at = 0; at < kSlabBytes; at += 4096) static_cast<volatile char*>(slab)[at] = 0;
  return slab;
}

void UnmapSlab(char* slab) {
  ASAN_UNPOISON_MEMORY_REGION(slab, kSlabBytes);
  munmap(slab, kSlabBytes);
}

class Slabs {
 public:
  char* Allocate() {
    const std::lock_guard lock(mutex_);
    if (free_.empty()) {
      free_[spares_.empty() ? MapSlab() : TakeSpare()] = kAllFree;
      ++slabs_in_use_;
      grew_ = true;
    }
    const auto slab = free_.begin();
    char* page = slab->first + std::countr_zero(slab->second) * kPageBytes;
    slab->second &= slab->second - 1;
    if (slab->second == 0) free_.erase(slab);
    ASAN_UNPOISON_MEMORY_REGION(page, kPageBytes);
    return page;
  }

  void Free(char* page) {
    std::unique_lock lock(mutex_);
    ASAN_POISON_MEMORY_REGION(page, kPageBytes);
    char* slab = SlabOf(page);
    uint32_t& pages = free_[slab];
    pages |= 1U << ((page - slab) / kPageBytes);
    // The last slab with room stays, or a map on the edge would map and unmap it in turn.
    if (pages != kAllFree || free_.size() == 1) return;
    free_.erase(slab);
    --slabs_in_use_;
    lock.unlock();
    UnmapSlab(slab);
  }

  void KeepAhead() {
    std::unique_lock lock(mutex_);
    if (std::exchange(grew_, false) && spares_.empty()) AddSpare(lock);
  }

  size_t AddSpares(size_t count) {
    std::unique_lock lock(mutex_);
    count = std::min(count, slabs_in_use_);
    for (size_t i = 0; i < count; ++i) AddSpare(lock);
    return count;
  }

  void DropSpares(size_t count) {
    for (; count > 0; --count) {
      std::unique_lock lock(mutex_);
      if (spares_.empty()) return;
      char* slab = TakeSpare();
      lock.unlock();
      UnmapSlab(slab);
    }
  }

 private:
  void AddSpare(std::unique_lock<std::mutex>& lock) {
    lock.unlock();
    char* slab = MapTouchedSlab();
    lock.lock();
    spares_.push_back(slab);
  }

  char* TakeSpare() {
    char* slab = spares_.back();
    spares_.pop_back();
    return slab;
  }

  std::mutex mutex_;
  std::map<char*, uint32_t> free_;  // The slabs that have room.
  std::vector<char*> spares_;
  size_t slabs_in_use_ = 0;
  bool grew_ = false;  // Since the last KeepAhead.
};

Slabs& TheSlabs() {
  static auto* const slabs = new Slabs;
  return *slabs;
}

}  // namespace

char* AllocatePage(size_t bytes) {
  if (bytes == kPageBytes) return TheSlabs().Allocate();
  return static_cast<char*>(operator new (bytes, std::align_val_t{kCacheLine}));
}

void FreePage(char* page, size_t bytes) {
  if (bytes == kPageBytes) {
    TheSlabs().Free(page);
  } else {
    operator delete (page, std::align_val_t{kCacheLine});
  }
}

void KeepPageMemoryAhead() { TheSlabs().KeepAhead(); }

PageReserve::PageReserve(size_t pages) : slabs_(TheSlabs().AddSpares(pages / kSlabPages)) {}

PageReserve::~PageReserve() { TheSlabs().DropSpares(slabs_); }

}  // namespace epochal::state
