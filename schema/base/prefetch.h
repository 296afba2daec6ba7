#pragma once

namespace epochal {

// Starts to fetch a cache line. GCC takes a function that only calls __builtin_prefetch for one
// without any effect, and drops the calls to it. The empty statement prevents that.
inline void PrefetchLine(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

}  // namespace epochal
