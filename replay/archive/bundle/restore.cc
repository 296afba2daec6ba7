#include <filesystem>

#include "base/boundaries.h"
#include "replay/archive/bundle/reader.h"
#include "replay/directory/create.h"
#include "replay/directory/held_directory.h"

namespace epochal::archive {
namespace {

namespace fs = std::filesystem;

using journal::Disk;
using replay::HeldDirectory;

absl::Status NotEmpty(const std::string& directory) {
  return Fail(Error::kExists, "{} is not an empty directory; restore into a new one", directory);
}

// Fetches the bundle into `staging` and gives its state to `build`. After a failure that a second
// attempt may get past, what was fetched is kept.
absl::StatusOr<BundleInfo> RestoreVia(
    const std::string& staging, const std::string& url, const SourceOptions& options,
    const std::function<absl::Status(const state::State&)>& build) {
  auto restored = PublicCall([&]() -> absl::StatusOr<BundleInfo> {
    ASSIGN_OR_RETURN(const auto bundle,
                     Bundle::Open(url, {options, staging, /*allow_whole=*/true}));
    ASSIGN_OR_RETURN(const state::State state, bundle->LoadAudited());
    RETURN_IF_ERROR(build(state));
    return bundle->info();
  });
  const bool resumable =
      absl::IsUnavailable(restored.status()) || absl::IsNotFound(restored.status());
  const auto is_fetched = [](const fs::directory_entry& entry) {
    return entry.is_regular_file() && entry.file_size() > 0;
  };
  std::error_code ignored;
  if (!resumable ||
      std::none_of(fs::recursive_directory_iterator(staging, ignored), {}, is_fetched))
    fs::remove_all(staging, ignored);
  return restored;
}

// Builds the store beside `directory`, and renames it into place once it is complete.
absl::StatusOr<BundleInfo> RestoreAsNew(const std::string& url, const std::string& directory,
                                        const SourceOptions& options) {
  const std::string staging = directory + ".epochal-restore";
  ASSIGN_OR_RETURN(const HeldDirectory lock, HeldDirectory::Make({}, staging));
  return RestoreVia(staging, url, options, [&](const state::State& state) -> absl::Status {
    const std::string store = staging + "/store";
    std::error_code ignored;
    fs::remove_all(store, ignored);
    RETURN_IF_ERROR(replay::CreateStore({}, store, state));
    return journal::Rename({}, store, directory);
  });
}

// Removes the image, runs and log file of an interrupted restore, which has not written its mark
// yet.
absl::Status RemoveUnfinishedStore(const Disk& disk, const std::string& directory) {
  const absl::Status marked = journal::Stat(disk, journal::MarkPath(directory)).status();
  if (!absl::IsNotFound(marked)) return marked.ok() ? NotEmpty(directory) : marked;
  ASSIGN_OR_RETURN(const auto images, replay::ListImages(disk, directory));
  ASSIGN_OR_RETURN(const auto logs, journal::ListLogs(disk, directory));
  if (images.size() > 1 || logs.size() > 1) return NotEmpty(directory);
  for (const uint64_t first_index : logs) {
    const std::string path = journal::LogPath(directory, first_index);
    ASSIGN_OR_RETURN(const uint64_t size, journal::FileSize(disk, path));
    if (size > journal::kBlockBytes) return NotEmpty(directory);  // It holds operations.
    RETURN_IF_ERROR(journal::Remove(disk, path));
  }
  return replay::RemoveImagesAndRuns(disk, directory);
}

// Restores into an existing directory, which may be a mount point or have a chosen owner and mode.
absl::StatusOr<BundleInfo> RestoreInPlace(const std::string& url, const std::string& directory,
                                          const SourceOptions& options) {
  absl::StatusOr<HeldDirectory> held = HeldDirectory::Take({}, directory);
  if (!held.ok()) {
    const absl::Status vacant = replay::CheckVacant({}, directory);
    const bool resuming = fs::exists(replay::RestoreStagingPath(directory));
    return absl::IsAlreadyExists(vacant) && !resuming ? NotEmpty(directory) : held.status();
  }
  const Disk& disk = held->disk();
  const std::string staging = replay::RestoreStagingPath(directory);
  if (journal::Stat(disk, staging).ok()) RETURN_IF_ERROR(RemoveUnfinishedStore(disk, directory));
  const absl::Status vacant = replay::CheckVacant(disk, directory);
  RETURN_IF_ERROR(absl::IsAlreadyExists(vacant) ? NotEmpty(directory) : vacant);
  RETURN_IF_ERROR(journal::MakeDirectory(disk, staging));
  RETURN_IF_ERROR(journal::SyncDirectory(disk, directory));
  return RestoreVia(staging, url, options, [&](const state::State& state) {
    absl::Status laid_out = replay::LayOutStore(disk, directory, state);
    if (laid_out.ok()) return held->Adopt();
    RemoveUnfinishedStore(disk, directory).IgnoreError();
    return laid_out;
  });
}

}  // namespace

absl::StatusOr<BundleInfo> Restore(const std::string& url, const std::string& directory,
                                   const SourceOptions& options) {
  return PublicCall([&]() -> absl::StatusOr<BundleInfo> {
    RETURN_IF_ERROR(replay::CleanPath(directory).status());
    ASSIGN_OR_RETURN(const std::string path,
                     replay::CleanPath(fs::weakly_canonical(fs::absolute(directory))));
    if (!fs::exists(path)) return RestoreAsNew(url, path, options);
    return fs::is_directory(path) ? RestoreInPlace(url, path, options) : NotEmpty(directory);
  });
}

}  // namespace epochal::archive
