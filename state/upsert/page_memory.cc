#include "state/upsert/page_memory.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <bit>
#include <cstdint>
#include <map>
#include <mutex>
#include <new>
#include <utility>

namespace epochal::state {
namespace {

constexpr size_t kSlabBytes = size_t{2} << 20;  // One huge page.
constexpr uint32_t kAllFree = 0xffffffff;       // A bit for each page of a slab.
static_assert(kSlabBytes / kPageBytes == 32);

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

[[gnu::no_sanitize_address]] void Touch(volatile char* slab) {
  for (size_t at = 0; at < kSlabBytes; at += 4096) slab[at] = 0;
}

class Slabs {
 public:
  char* Allocate() {
    const std::lock_guard lock(mutex_);
    if (free_.empty()) {
      free_[spare_ != nullptr ? std::exchange(spare_, nullptr) : MapSlab()] = kAllFree;
      if (spare_wanted_ == Want::kNo) spare_wanted_ = Want::kYes;
    }
    const auto slab = free_.begin();
    char* page = slab->first + std::countr_zero(slab->second) * kPageBytes;
    slab->second &= slab->second - 1;
    if (slab->second == 0) free_.erase(slab);
    ASAN_UNPOISON_MEMORY_REGION(page, kPageBytes);
    return page;
  }

  void Free(char* page) {
    const std::lock_guard lock(mutex_);
    ASAN_POISON_MEMORY_REGION(page, kPageBytes);
    char* slab = SlabOf(page);
    uint32_t& pages = free_[slab];
    pages |= 1U << ((page - slab) / kPageBytes);
    // The last slab with room stays, or a map on the edge would map and unmap it in turn.
    if (pages == kAllFree && free_.size() > 1) {
      free_.erase(slab);
      ASAN_UNPOISON_MEMORY_REGION(slab, kSlabBytes);
      munmap(slab, kSlabBytes);
    }
  }

  void PrepareSpare() {
    std::unique_lock lock(mutex_);
    if (spare_wanted_ != Want::kYes) return;
    spare_wanted_ = Want::kUnderWay;
    lock.unlock();
    char* slab = MapSlab();
    Touch(slab);
    lock.lock();
    spare_ = slab;
    spare_wanted_ = Want::kNo;
  }

 private:
  enum class Want { kNo, kYes, kUnderWay };
  std::mutex mutex_;
  std::map<char*, uint32_t> free_;  // The slabs that have room.
  char* spare_ = nullptr;           // Its page faults are behind it.
  Want spare_wanted_ = Want::kNo;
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

void PreparePageMemory() { TheSlabs().PrepareSpare(); }

void FreePage(char* page, size_t bytes) {
  if (bytes == kPageBytes) {
    TheSlabs().Free(page);
  } else {
    operator delete (page, std::align_val_t{kCacheLine});
  }
}

}  // namespace epochal::state
