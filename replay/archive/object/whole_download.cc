#include "replay/archive/object/whole_download.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/errors.h"

namespace epochal::archive {
namespace {

// Takes an object's bytes in order: first into its header, and then into its containers.
class Spreader {
 public:
  Spreader(std::string name, Version version, Cache& cache)
      : name_(std::move(name)), version_(std::move(version)), cache_(cache) {}

  absl::Status Add(std::string_view bytes) {
    if (has_header_) return Spread(bytes);
    start_ += bytes;
    if (start_.size() < kPreambleBytes) return absl::OkStatus();
    ASSIGN_OR_RETURN(const uint64_t size, HeaderSize(start_, version_.size, name_));
    if (start_.size() < size) return absl::OkStatus();
    ASSIGN_OR_RETURN(Layout layout, ParseHeader(start_, version_.size, name_));
    RETURN_IF_ERROR(
        cache_.Reset(std::string_view(start_).substr(0, size), std::move(layout), version_));
    has_header_ = true;
    for (const size_t file : cache_.layout().by_offset) {
      const uint32_t container = cache_.layout().files[file].container;
      if (containers_.empty() || containers_.back() != container) containers_.push_back(container);
    }
    return Spread(start_);
  }

  absl::Status Finish() {
    if (!has_header_) return ParseHeader(start_, version_.size, name_).status();
    if (next_ < containers_.size())
      return Fail(Error::kIo, "{}: the download was cut short", name_);
    std::vector<size_t> all(cache_.layout().files.size());
    std::iota(all.begin(), all.end(), 0);
    return cache_.Mark(all);
  }

 private:
  absl::Status Spread(std::string_view bytes) {
    const uint64_t begin = std::exchange(offset_, offset_ + bytes.size());
    for (; next_ < containers_.size(); ++next_) {
      const Container container = cache_.layout().containers[containers_[next_]];
      if (offset_ <= container.offset) break;
      if (!file_.is_open()) {
        ASSIGN_OR_RETURN(file_, cache_.OpenContainer(containers_[next_]));
      }
      const uint64_t from = std::max(begin, container.offset);
      RETURN_IF_ERROR(
          file_.Write(from - container.offset,
                      bytes.substr(from - begin, container.offset + container.size - from)));
      if (offset_ < container.offset + container.size) break;
      RETURN_IF_ERROR(std::exchange(file_, {}).Sync());
    }
    return absl::OkStatus();
  }

  const std::string name_;
  const Version version_;
  Cache& cache_;
  std::string start_;
  bool has_header_ = false;
  std::vector<uint32_t> containers_;  // By offset.
  size_t next_ = 0;
  journal::File file_;
  uint64_t offset_ = 0;
};

}  // namespace

absl::Status DownloadWhole(RangeReader& source, Cache& cache) {
  std::optional<Spreader> spreader;
  RETURN_IF_ERROR(
      source
          .ReadWhole(
              [&](const Version& version) { spreader.emplace(source.name(), version, cache); },
              [&](std::string_view bytes) { return spreader->Add(bytes); })
          .status());
  return spreader->Finish();
}

}  // namespace epochal::archive
