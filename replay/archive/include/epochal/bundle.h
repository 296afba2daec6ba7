// Backups. A bundle is a store's state at one index, as a V10 file. See docs/guide/archive.md.
#pragma once

#include <cstdint>
#include <string>

#include <absl/status/statusor.h>

#include "epochal/range_reader.h"

namespace epochal::archive {

struct BundleInfo {
  uint64_t index = 0;
  uint64_t state_hash = 0;
  uint64_t bytes = 0;
};

// Writes what the store has acknowledged to a path or a URL. It works beside the store's writer.
absl::StatusOr<BundleInfo> Export(const std::string& directory, const std::string& url,
                                  const SourceOptions& options = {});

// Makes a new store in a directory that is missing or empty. An empty one, which may be a mount
// point, is filled where it is and keeps its owner. What was fetched stays beside or in it until
// the store is complete, so a second call goes on where the first was interrupted.
absl::StatusOr<BundleInfo> Restore(const std::string& url, const std::string& directory,
                                   const SourceOptions& options = {});

}  // namespace epochal::archive
