// What an operation may hold. Anything past a limit is refused with Error::kLimit.
#pragma once

#include <cstddef>
#include <cstdint>

namespace epochal {

// The highest store level that this build reads and writes.
inline constexpr int kNewestLevel = 3;

// The name of a view, partition, task, table or segment, in bytes of UTF-8.
inline constexpr size_t kMaxNameBytes = 1024;

// A primary key, a string comparison value, or an error text.
inline constexpr size_t kMaxTextBytes = size_t{64} << 10;

// One encoded operation. Bounds a commit's memory and how long it delays other commits.
inline constexpr size_t kMaxOperationBytes = size_t{32} << 20;

// The docs in a segment, and a partition's number. Hosts keep both in 32-bit signed integers.
inline constexpr uint32_t kMaxCount = 0x7fffffff;

// An epoch, offset, sequence or time. Leaves room to count on from it without overflow.
inline constexpr uint64_t kMaxNumber = uint64_t{1} << 62;

// The segments in one partition. A key's entry has 24 bits to name its segment.
inline constexpr uint32_t kMaxSegments = 16'000'000;

}  // namespace epochal
