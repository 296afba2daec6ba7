#include "replay/memory/huge_page.h"

#include <sys/mman.h>

#include <cstdint>
#include <new>

namespace epochal::replay {

char* MapHugePage() {
  void* mapped =
      mmap(nullptr, 2 * kHugePageBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  char* first = static_cast<char*>(mapped);
  const size_t before = kHugePageBytes - reinterpret_cast<uintptr_t>(first) % kHugePageBytes;
  char* page = first + before;
  munmap(first, before);
  if (before < kHugePageBytes) munmap(page + kHugePageBytes, kHugePageBytes - before);
  madvise(page, kHugePageBytes, MADV_HUGEPAGE);  // Without huge pages it is only slower.
  return page;
}

void UnmapHugePage(char* page) { munmap(page, kHugePageBytes); }

}  // namespace epochal::replay
