#include "replay/archive/v10/fetch_plan.h"

#include <algorithm>

namespace epochal::archive {

std::vector<Run> PlanFetch(const Layout& layout, std::vector<size_t> wanted,
                           const std::function<bool(size_t)>& missing,
                           const FetchOptions& options) {
  const std::vector<InternalFile>& files = layout.files;
  const auto by_offset = [&files](size_t a, size_t b) { return files[a].offset < files[b].offset; };
  std::erase_if(wanted, [&](size_t file) { return files[file].size == 0 || !missing(file); });
  std::sort(wanted.begin(), wanted.end(), by_offset);
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());

  std::vector<Run> runs;
  auto after = layout.by_offset.begin();  // Points just past the last run.
  for (const size_t file : wanted) {
    const auto at = std::lower_bound(after, layout.by_offset.end(), file, by_offset);
    const auto joins = [&](const Run& run) {
      const InternalFile& next = files[file];
      const InternalFile& last = files[run.back()];
      return next.container == last.container &&
             next.offset - last.offset - last.size <= options.merge_gap &&
             next.offset + next.size - files[run.front()].offset <= options.request_bytes &&
             std::all_of(after, at, missing);
    };
    if (!runs.empty() && joins(runs.back())) {
      runs.back().insert(runs.back().end(), after, at + 1);
    } else {
      runs.push_back({file});
    }
    after = at + 1;
  }
  return runs;
}

}  // namespace epochal::archive
