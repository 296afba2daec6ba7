#include "epochal/segment_file.h"

#include "base/boundaries.h"
#include "replay/archive/v10/mapper.h"

namespace epochal::archive {

SegmentFile::SegmentFile(std::unique_ptr<Mapper> mapper) : mapper_(std::move(mapper)) {}

SegmentFile::~SegmentFile() = default;

absl::StatusOr<std::unique_ptr<SegmentFile>> SegmentFile::Open(std::shared_ptr<RangeReader> source,
                                                               const std::string& directory,
                                                               const std::string& name,
                                                               const FetchOptions& options) {
  return PublicCall([&]() -> absl::StatusOr<std::unique_ptr<SegmentFile>> {
    ASSIGN_OR_RETURN(auto mapper,
                     Mapper::Open(journal::Disk(), std::move(source), directory, name, options));
    return std::unique_ptr<SegmentFile>(new SegmentFile(std::move(mapper)));
  });
}

absl::StatusOr<uint64_t> SegmentFile::Discard(const std::string& directory,
                                              const std::string& name) {
  return PublicCall([&]() -> absl::StatusOr<uint64_t> {
    if (absl::IsNotFound(journal::ListDirectory(journal::Disk(), directory).status())) return 0;
    ASSIGN_OR_RETURN(Cache cache, Cache::Open(journal::Disk(), directory, name));
    uint64_t bytes = 0;
    for (const size_t file : cache.layout().by_offset) {
      if (cache.loaded() && cache.Has(file)) bytes += cache.layout().files[file].size;
    }
    RETURN_IF_ERROR(cache.Clear());
    return bytes;
  });
}

uint64_t SegmentFile::size() const { return mapper_->size(); }

const std::vector<InternalFile>& SegmentFile::files() const { return mapper_->layout().files; }

bool SegmentFile::IsCached(std::string_view name) const {
  const std::optional<size_t> file = mapper_->layout().Find(name);
  return file && mapper_->Has(*file);
}

absl::Status SegmentFile::Fetch(std::span<const std::string> names) {
  return PublicCall([&]() -> absl::Status {
    std::vector<size_t> files;
    for (const std::string& name : names) {
      ASSIGN_OR_RETURN(files.emplace_back(), mapper_->Find(name));
    }
    return mapper_->Fetch(files);
  });
}

absl::StatusOr<View> SegmentFile::Map(std::string_view name) {
  return PublicCall([&]() -> absl::StatusOr<View> {
    ASSIGN_OR_RETURN(const size_t file, mapper_->Find(name));
    return mapper_->Map(file);
  });
}

absl::Status SegmentFile::Evict(uint32_t container) {
  return PublicCall([&] { return mapper_->Evict(container); });
}

}  // namespace epochal::archive
