// What an operation may hold. Anything past a limit is refused with Error::kLimit.
#pragma once

#include <cstddef>
#include <cstdint>

namespace epochal {

// The highest store level that this build reads and writes.
inline constexpr int kNewestLevel = 4;

// The name of a view, partition, task, table, segment or attribute, in bytes of UTF-8.
inline constexpr size_t kMaxNameBytes = 1024;

// A primary key, a string comparison value, an error text, or the text of an attribute.
inline constexpr size_t kMaxTextBytes = size_t{64} << 10;

// One encoded operation. Bounds a commit's memory and how long it delays other commits.
inline constexpr size_t kMaxOperationBytes = size_t{32} << 20;

// The operations in one Atomic.
inline constexpr size_t kMaxAtomicOperations = 10'000;

// The attributes of one view, table or segment copy. One more is refused with Error::kRefused.
inline constexpr size_t kMaxAttributes = 64;

// The docs in a segment, and a partition's number. Hosts keep both in 32-bit signed integers.
inline constexpr uint32_t kMaxCount = 0x7fffffff;

// An epoch, offset, sequence or time. Leaves room to count on from it without overflow.
inline constexpr uint64_t kMaxNumber = uint64_t{1} << 62;

// The segments in one partition. A key's entry has 24 bits to name its segment.
inline constexpr uint32_t kMaxSegments = 16'000'000;

}  // namespace epochal
