// The reads that Reads and the protocol share. Each also gives an index at which its answer holds.
// They may throw, so call them within a PublicCall.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "epochal/reads.h"
#include "replay/read/source.h"

namespace epochal::replay {

// A copy of all views, to be read while commits go on. It has this view, with these partitions.
absl::StatusOr<Indexed<state::State>> CopyViews(ReadSource& source, std::string_view mv,
                                                std::span<const std::string_view> partitions);

absl::StatusOr<Indexed<ReadSource::SharedPartition>> CopyPartition(ReadSource& source,
                                                                   std::string_view table,
                                                                   uint32_t partition);

absl::StatusOr<Indexed<Names>> ListViews(ReadSource& source);
absl::StatusOr<Indexed<Names>> ListTables(ReadSource& source);

size_t TextBytesOf(const KeyLocation& location);  // Its segment's name, and its value if a string.

// Calls `found` as state::FindKeys does. What it was told holds only if this then succeeds.
absl::StatusOr<uint64_t> FindKeys(ReadSource& source, std::string_view table, uint32_t partition,
                                  std::span<const std::string_view> keys, state::KeyVisitor found);

absl::StatusOr<Indexed<state::DocBitmap>> CopyDocs(ReadSource& source, std::string_view table,
                                                   uint32_t partition, std::string_view segment,
                                                   DocKind kind);

}  // namespace epochal::replay
