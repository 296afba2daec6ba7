// Fills a cache from its source on demand. SegmentFile is its public face.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <vector>

#include "replay/archive/v10/cache.h"
#include "replay/archive/v10/fetch_plan.h"

namespace epochal::archive {

// Files go by their place in the layout. Any thread may call.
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

  // Where the file will be once it has been fetched, unless it is evicted first.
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
  absl::Status FetchHeld(std::span<const size_t> files);
  void RunAll(const Jobs& jobs);
  absl::Status Download(const Run& run);

  Cache cache_;
  const std::shared_ptr<RangeReader> source_;
  const FetchOptions options_;
  std::string read_ahead_;  // The object's start, if it came with the header.

  std::shared_mutex eviction_;  // Shared by those who fetch or map.
  std::mutex mutex_;            // For the cache, the claims and the jobs. Not held in a download.
  std::condition_variable job_done_;
  Jobs claims_;  // By file: the job that is fetching it.
};

}  // namespace epochal::archive
