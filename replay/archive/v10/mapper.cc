#include "replay/archive/v10/mapper.h"

#include <future>
#include <utility>

#include "base/boundaries.h"
#include "base/text.h"
#include "replay/archive/object/whole_download.h"
#include "replay/archive/v10/faults.h"
#include "schema/suggest.h"

namespace epochal::archive {
namespace {

// Holds most headers, and costs little beside a round trip.
constexpr uint64_t kReadAheadBytes = uint64_t{64} << 10;

// How much of a slow transfer is lost if the process is killed.
constexpr std::chrono::milliseconds kKeepPeriod{500};

RangeReader::Sink AppendTo(std::string& bytes) {
  return [&bytes](std::string_view more) {
    bytes += more;
    return absl::OkStatus();
  };
}

}  // namespace

absl::StatusOr<std::unique_ptr<Mapper>> Mapper::Open(const journal::Disk& disk,
                                                     std::shared_ptr<RangeReader> source,
                                                     const std::string& directory,
                                                     const std::string& name,
                                                     const FetchOptions& options) {
  ASSIGN_OR_RETURN(Cache cache, Cache::Open(disk, directory, name));
  std::unique_ptr<Mapper> mapper(new Mapper(std::move(cache), std::move(source), options));
  RETURN_IF_ERROR(mapper->Start());
  const MutexLock lock(mapper->mutex_);
  mapper->claims_.resize(mapper->layout().files.size());
  return mapper;
}

absl::Status Mapper::Start() {
  absl::Status status = cache_.loaded() ? CheckSource() : absl::OkStatus();
  if (FaultOf(status) == Fault::kChanged && options_.revalidate) RETURN_IF_ERROR(cache_.Clear());
  if (!cache_.loaded()) status = FetchHeader();
  if (FaultOf(status) != Fault::kNoRanges) return status;
  // A small object comes whole with the first request, so its cache can be good without ranges.
  if (cache_.loaded() && (cache_.HasAll() || !options_.allow_whole)) return absl::OkStatus();
  return options_.allow_whole ? DownloadWhole(*source_, cache_) : status;
}

// Finds out whether the source has changed or serves no ranges, but only if that would matter.
absl::Status Mapper::CheckSource() {
  const bool may_download = options_.allow_whole && !cache_.HasAll();
  if (!options_.revalidate && !may_download) return absl::OkStatus();
  std::string first;
  return source_->Read(0, 1, cache_.version(), AppendTo(first)).status();
}

absl::Status Mapper::FetchHeader() {
  std::string start;
  ASSIGN_OR_RETURN(const Version version,
                   source_->Read(0, kReadAheadBytes, std::nullopt, AppendTo(start)));
  ASSIGN_OR_RETURN(const uint64_t size, HeaderSize(start, version.size, source_->name()));
  if (size > start.size()) {
    RETURN_IF_ERROR(
        source_->Read(start.size(), size - start.size(), version, AppendTo(start)).status());
  } else {
    read_ahead_ = start;
  }
  ASSIGN_OR_RETURN(Layout layout, ParseHeader(start, version.size, source_->name()));
  return cache_.Reset(std::string_view(start).substr(0, size), std::move(layout), version);
}

absl::StatusOr<size_t> Mapper::Find(std::string_view name) const {
  if (const std::optional<size_t> file = layout().Find(name)) return *file;
  std::vector<std::string_view> names;
  for (const InternalFile& file : layout().files) names.push_back(file.name);
  return Fail(Error::kNotFound, "{} holds no file {}{}", source_->name(), Quote(name),
              Suggest(name, names));
}

bool Mapper::Has(size_t file) {
  const MutexLock lock(mutex_);
  return cache_.Has(file) || layout().files[file].size == 0;
}

absl::Status Mapper::Fetch(std::span<const size_t> files) {
  const ReaderLock no_eviction(eviction_);
  return FetchHeld(files);
}

absl::StatusOr<View> Mapper::Map(size_t file) {
  const ReaderLock no_eviction(eviction_);
  RETURN_IF_ERROR(FetchHeld({&file, 1}));
  return Reserve(file);
}

absl::StatusOr<View> Mapper::Reserve(size_t file) {
  const MutexLock lock(mutex_);
  return cache_.ViewOf(file);
}

absl::Status Mapper::Evict(uint32_t container) {
  const WriterLock alone(eviction_);
  const MutexLock lock(mutex_);
  return cache_.Evict(container);
}

absl::Status Mapper::FetchHeld(std::span<const size_t> files) {
  MutexLock lock(mutex_);
  std::vector<size_t> empty;
  for (const size_t file : files) {
    if (layout().files[file].size == 0 && !cache_.Has(file)) empty.push_back(file);
  }
  RETURN_IF_ERROR(cache_.Mark(empty));
  Jobs own;
  Jobs awaited(files.size());
  const auto missing = [this, claims = claims_.data()](size_t file) {
    return !cache_.Has(file) && claims[file] == nullptr;
  };
  for (Run& run : PlanFetch(layout(), {files.begin(), files.end()}, missing, options_)) {
    own.push_back(std::make_shared<Job>(Job{std::move(run)}));
  }
  for (const auto& job : own) {
    for (const size_t file : job->run) claims_[file] = job;
  }
  for (size_t i = 0; i < files.size(); ++i) awaited[i] = claims_[files[i]];
  lock.Unlock();
  RunAll(own);
  lock.Lock();
  for (size_t i = 0; i < files.size(); ++i) {
    if (awaited[i] == nullptr) continue;
    while (!awaited[i]->done) job_done_.Wait(mutex_);
    if (!cache_.Has(files[i])) return awaited[i]->status;
  }
  return absl::OkStatus();
}

// Once a job fails, the jobs that have not begun fail with the same status.
void Mapper::RunAll(const Jobs& jobs) {
  size_t next = 0;
  absl::Status failure;
  const auto work = [&] {
    MutexLock lock(mutex_);
    while (next < jobs.size()) {
      Job& job = *jobs[next++];
      absl::Status status = failure;
      lock.Unlock();
      if (status.ok()) status = ThreadStep([&] { return Download(job.run); });
      lock.Lock();
      failure.Update(status);
      job.status = status;
      job.done = true;
      for (const size_t file : job.run) claims_[file] = nullptr;
      job_done_.NotifyAll();
    }
  };
  std::vector<std::future<void>> helpers;
  try {
    while (std::ssize(helpers) + 1 < std::min<ptrdiff_t>(options_.parallel, std::ssize(jobs))) {
      helpers.push_back(std::async(std::launch::async, work));
    }
  } catch (const std::exception&) {
    // Fewer threads will do, and the claims must not be left behind.
  }
  work();
}

absl::Status Mapper::Download(const Run& run) {
  const InternalFile& first = layout().files[run.front()];
  const auto end_of = [this](size_t file) {
    return layout().files[file].offset + layout().files[file].size;
  };
  const uint64_t base = layout().containers[first.container].offset;
  const uint64_t size = end_of(run.back()) - first.offset;
  MutexLock lock(mutex_);
  ASSIGN_OR_RETURN(const journal::File container, cache_.OpenContainer(first.container));
  lock.Unlock();

  uint64_t reached = first.offset;
  auto kept = run.begin();
  auto kept_at = std::chrono::steady_clock::now();
  const auto keep_complete_files = [&]() -> absl::Status {
    const auto complete =
        std::partition_point(kept, run.end(), [&](size_t file) { return end_of(file) <= reached; });
    if (complete == kept) return absl::OkStatus();
    RETURN_IF_ERROR(container.Sync());
    kept_at = std::chrono::steady_clock::now();
    const MutexLock marking(mutex_);
    return cache_.Mark({std::exchange(kept, complete), complete});
  };
  absl::Status written;
  const auto write = [&](std::string_view bytes) {
    written = container.Write(reached - base, bytes);
    reached += bytes.size();
    // The final files are marked only once the whole reply is known to be good.
    const bool due =
        reached < first.offset + size && std::chrono::steady_clock::now() - kept_at > kKeepPeriod;
    if (written.ok() && due) written = keep_complete_files();
    return written;
  };
  absl::Status read = first.offset + size <= read_ahead_.size()
                          ? write(std::string_view(read_ahead_).substr(first.offset, size))
                          : source_->Read(first.offset, size, cache_.version(), write).status();
  // A transfer that merely broke off leaves its complete files.
  if (!written.ok() || FaultOf(read) != Fault::kOther) return read;
  RETURN_IF_ERROR(keep_complete_files());
  if (!read.ok() || kept == run.end()) return read;
  return MakeFault(Fault::kProtocol, source_->name() + " gave fewer bytes than it has");
}

}  // namespace epochal::archive
