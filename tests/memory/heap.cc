#include "tests/memory/heap.h"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

namespace epochal::test {
namespace {

std::atomic<size_t> held_bytes = 0;
std::atomic<size_t> peak_bytes = 0;

std::atomic<bool> watching = false;
std::atomic<bool> shortage_lasts = false;
std::atomic<int64_t> allocations_left = 0;

void* TryAllocate(size_t size, std::align_val_t alignment) noexcept {
  if (watching) {
    const int64_t left = allocations_left--;
    if (left == 0 || (left < 0 && shortage_lasts)) return nullptr;
  }
  void* memory = nullptr;
  const size_t boundary = std::max(static_cast<size_t>(alignment), alignof(std::max_align_t));
  if (posix_memalign(&memory, boundary, std::max<size_t>(size, 1)) != 0) return nullptr;
  const size_t held = held_bytes += malloc_usable_size(memory);
  for (size_t peak = peak_bytes; peak < held && !peak_bytes.compare_exchange_weak(peak, held);) {
  }
  return memory;
}

void* Allocate(size_t size, std::align_val_t alignment = {}) {
  void* memory = TryAllocate(size, alignment);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void Free(void* memory) noexcept {
  held_bytes -= malloc_usable_size(memory);
  free(memory);
}

}  // namespace

size_t HeapBytes() { return held_bytes; }

size_t PeakHeapBytesOf(const std::function<void()>& work) {
  const size_t before = peak_bytes = HeapBytes();
  work();
  return peak_bytes - before;
}

Shortage::Watch::Watch(Shortage& watched) : shortage(watched) {
  allocations_left = shortage.countdown_;
  shortage_lasts = shortage.lasts_;
  watching = !shortage.struck();
}

Shortage::Watch::~Watch() {
  watching = false;
  shortage.countdown_ = allocations_left;
}

}  // namespace epochal::test

// A sanitizer replaces every form, so none can be left to fall back on another.
using epochal::test::Allocate;
using epochal::test::Free;
using epochal::test::TryAllocate;
using std::align_val_t;

void* operator new(size_t size) { return Allocate(size); }
void* operator new[](size_t size) { return Allocate(size); }
void* operator new(size_t size, align_val_t alignment) { return Allocate(size, alignment); }
void* operator new[](size_t size, align_val_t alignment) { return Allocate(size, alignment); }
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return TryAllocate(size, {});
}
void* operator new[](size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return TryAllocate(size, {});
}
void operator delete(void* memory) noexcept { Free(memory); }
void operator delete[](void* memory) noexcept { Free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { Free(memory); }
void operator delete[](void* memory, size_t /*size*/) noexcept { Free(memory); }
void operator delete(void* memory, align_val_t /*alignment*/) noexcept { Free(memory); }
void operator delete[](void* memory, align_val_t /*alignment*/) noexcept { Free(memory); }
void operator delete(void* memory, size_t /*size*/, align_val_t /*alignment*/) noexcept {
  Free(memory);
}
void operator delete[](void* memory, size_t /*size*/, align_val_t /*alignment*/) noexcept {
  Free(memory);
}
