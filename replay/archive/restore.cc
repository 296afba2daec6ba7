#include <sys/stat.h>

#include <filesystem>

#include "replay/archive/bundle_reader.h"
#include "replay/create.h"
#include "schema/fail.h"

namespace epochal::archive {
namespace {

namespace fs = std::filesystem;

absl::Status CheckEmpty(const std::string& directory) {
  std::error_code error;
  struct stat own {};
  struct stat parent {};
  const bool mounted = stat(directory.c_str(), &own) == 0 &&
                       stat((directory + "/..").c_str(), &parent) == 0 &&
                       own.st_dev != parent.st_dev;
  if (mounted || fs::equivalent(directory, ".", error)) {
    return Fail(Error::kInvalid,
                "{} is a mount point or the working directory, and cannot be replaced; name a "
                "directory in it",
                directory);
  }
  if (!fs::exists(directory, error) ||
      (fs::is_directory(directory, error) && fs::is_empty(directory, error))) {
    return absl::OkStatus();
  }
  return Fail(Error::kExists, "{} is not an empty directory; restore into a new one", directory);
}

// The store is built beside its place, and moved there when it is complete.
absl::StatusOr<BundleInfo> RestoreVia(const std::string& staging, const std::string& url,
                                      const std::string& directory,
                                      const Bundle::Settings& settings) {
  journal::FileSystem& disk = journal::FileSystem::Posix();
  ASSIGN_OR_RETURN(const auto bundle, Bundle::Open(url, settings));
  ASSIGN_OR_RETURN(const state::State state, bundle->LoadAudited());
  const std::string store = staging + "/store";
  std::error_code ignored;
  fs::remove_all(store, ignored);
  RETURN_IF_ERROR(journal::MakeDirectory(disk, store));
  RETURN_IF_ERROR(replay::CreateStore(disk, store, state));
  RETURN_IF_ERROR(journal::Rename(disk, store, directory));
  return bundle->info();
}

}  // namespace

absl::StatusOr<BundleInfo> Restore(const std::string& url, const std::string& directory,
                                   const SourceOptions& options) {
  return Catching(Error::kIo, [&]() -> absl::StatusOr<BundleInfo> {
    RETURN_IF_ERROR(replay::CleanPath(directory).status());
    RETURN_IF_ERROR(CheckEmpty(directory));
    ASSIGN_OR_RETURN(const std::string path,
                     replay::CleanPath(fs::weakly_canonical(fs::absolute(directory))));
    const std::string staging = path + ".epochal-restore";
    ASSIGN_OR_RETURN(const journal::File lock,
                     replay::MakeAndLock(journal::FileSystem::Posix(), staging));
    absl::StatusOr<BundleInfo> restored =
        RestoreVia(staging, url, path, {options, staging, /*allow_whole=*/true});
    // What was fetched is worth keeping unless it is done with or damaged.
    const bool resumable =
        absl::IsUnavailable(restored.status()) || absl::IsNotFound(restored.status());
    const auto is_file = [](const fs::directory_entry& entry) { return entry.is_regular_file(); };
    std::error_code ignored;
    if (!resumable || std::none_of(fs::recursive_directory_iterator(staging), {}, is_file))
      fs::remove_all(staging, ignored);
    return restored;
  });
}

}  // namespace epochal::archive
