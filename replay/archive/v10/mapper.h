// Fills a cache from its source on demand. SegmentFile is its public interface.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/mutex.h"
#include "replay/archive/v10/cache.h"
#include "replay/archive/v10/fetch_plan.h"

namespace epochal::archive {

// Files are identified by their position in Layout::files. Thread-safe.
class Mapper {
 public:
  static absl::StatusOr<std::unique_ptr<Mapper>> Open(const journal::Disk& disk,
                                                      std::shared_ptr<RangeReader> source,
                                                      const std::string& directory,
                                                      const std::string& name,
                                                      const FetchOptions& options);

  const Layout& layout() const { return cache_.layout(); }
  uint64_t size() const { return cache_.version().size; }
  absl::StatusOr<size_t> Find(std::string_view name) const;
  bool Has(size_t file);

  absl::Status Fetch(std::span<const size_t> files);
  absl::StatusOr<View> Map(size_t file);
  absl::Status Evict(uint32_t container);

  // Maps the file without fetching it. The bytes are valid after a fetch, unless evicted first.
  absl::StatusOr<View> Reserve(size_t file);

 private:
  struct Job {
    Run run;
    bool done = false;
    absl::Status status{};
  };
  using Jobs = std::vector<std::shared_ptr<Job>>;

  Mapper(Cache cache, std::shared_ptr<RangeReader> source, const FetchOptions& options)
      : cache_(std::move(cache)), source_(std::move(source)), options_(options) {}

  absl::Status Start();
  absl::Status CheckSource();
  absl::Status FetchHeader();
  absl::Status FetchHeld(std::span<const size_t> files) ABSL_SHARED_LOCKS_REQUIRED(eviction_);
  void RunAll(const Jobs& jobs);
  absl::Status Download(const Run& run);

  Cache cache_;
  const std::shared_ptr<RangeReader> source_;
  const FetchOptions options_;
  std::string read_ahead_;  // The object's start, if it came with the header.

  SharedMutex eviction_;  // Held shared while fetching or mapping, to keep eviction out.
  // Guards claims_, each Job and the cache's bitmap. The cache's layout and version are fixed once
  // the mapper is open. Never held during a download.
  Mutex mutex_ ABSL_ACQUIRED_AFTER(eviction_);
  CondVar job_done_;
  Jobs claims_ ABSL_GUARDED_BY(mutex_);  // By file: the job that is fetching it.
};

}  // namespace epochal::archive
