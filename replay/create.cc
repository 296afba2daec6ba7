#include "replay/create.h"

#include <random>

#include "epochal/limits.h"
#include "journal/writer.h"
#include "replay/image.h"
#include "schema/fail.h"
#include "schema/text.h"

namespace epochal::replay {

absl::Status CheckVacant(FileSystem& fs, const std::string& directory) {
  const auto occupied = [&directory](const std::string& path) {
    return Fail(Error::kExists,
                "{} is not empty: it holds {}. A new store needs an empty directory", directory,
                Quote(path.substr(directory.size() + 1)));
  };
  ASSIGN_OR_RETURN(const bool holds_data, HoldsData(fs, directory));
  ASSIGN_OR_RETURN(const auto names, journal::ListDirectory(fs, directory));
  for (const std::string& name : names) {
    const std::string path = fmt::format("{}/{}", directory, name);
    if (holds_data || path == journal::MarkPath(directory) || path == EtcdSettingsPath(directory)) {
      return Fail(Error::kExists, "{} is a store already", directory);
    }
    if (path == journal::SegmentFolder(directory) || path == ImageFolder(directory)) {
      const auto inner = journal::ListDirectory(fs, path);
      if (absl::IsNotFound(inner.status())) return occupied(path);
      RETURN_IF_ERROR(inner.status());
      for (const std::string& inner_name : *inner) {
        const std::string file = fmt::format("{}/{}", path, inner_name);
        if (file != journal::SegmentPath(directory, 1)) return occupied(file);
      }
    } else if (path != journal::ScratchPath(directory) && path != ImageScratchPath(directory) &&
               name != "lost+found" && path != EtcdSettingsPath(directory) + ".scratch") {
      return occupied(path);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckLevel(int level) {
  if (level >= 1 && level <= kNewestLevel) return absl::OkStatus();
  return Fail(
      level < 1 ? Error::kInvalid : Error::kLevel,
      "cannot create a store at level {}: levels start at 1, and this release's highest is {}",
      level, kNewestLevel);
}

uint64_t RandomWord() {
  std::random_device device;
  return uint64_t{device()} << 32 | device();
}

journal::Identity NewIdentity(int level) {
  return {{RandomWord(), RandomWord()}, static_cast<uint64_t>(level)};
}

absl::StatusOr<journal::File> MakeAndLock(FileSystem& fs, const std::string& directory) {
  RETURN_IF_ERROR(journal::MakeDirectories(fs, directory));
  return journal::File::Lock(fs, directory);
}

absl::Status CreateStore(FileSystem& fs, const std::string& directory, const state::State& state) {
  RETURN_IF_ERROR(CheckVacant(fs, directory));
  RETURN_IF_ERROR(journal::SyncDirectory(fs, directory + "/.."));
  RETURN_IF_ERROR(journal::MakeDirectory(fs, ImageFolder(directory)));
  const journal::Identity identity = NewIdentity(state.level);
  const journal::Position start{state.index, 0};
  if (state.index > 0)
    RETURN_IF_ERROR(WriteImage(fs, directory, state, HeaderOf(state, identity.id, start)).status());
  return journal::Writer::Create(fs, directory, identity, start);
}

}  // namespace epochal::replay
