#include "replay/directory/create.h"

#include <sys/stat.h>

#include <random>

#include "base/errors.h"
#include "base/text.h"
#include "epochal/limits.h"
#include "journal/local/writer.h"
#include "replay/directory/held_directory.h"
#include "replay/image/image.h"
#include "replay/upkeep/spiller.h"

namespace epochal::replay {
namespace {

// Whether the entry was left by a writer that stored nothing, or comes with an empty volume.
bool IsDebris(const Disk& disk, const std::string& folder, const std::string& name) {
  const std::string path = fmt::format("{}/{}", folder, name);
  if (name == "lost+found" || path == RestoreStagingPath(folder)) return true;
  // A run is of no use without an image.
  if (name != journal::DirectoryLock::kFileName && !name.ends_with(journal::kScratchSuffix) &&
      !ParseRunFileName(name)) {
    return false;
  }
  const auto found = journal::Stat(disk, path);
  return !found.ok() || S_ISREG(found->mode);
}

}  // namespace

absl::Status CheckVacant(const Disk& disk, const std::string& directory) {
  const auto occupied = [&directory](const std::string& path) {
    return Fail(Error::kExists,
                "{} is not empty: it holds {}. A new store needs an empty directory", directory,
                Quote(path.substr(directory.size() + 1)));
  };
  ASSIGN_OR_RETURN(const bool holds_data, HoldsData(disk, directory));
  ASSIGN_OR_RETURN(const auto names, journal::ListDirectory(disk, directory));
  for (const std::string& name : names) {
    const std::string path = fmt::format("{}/{}", directory, name);
    if (holds_data || path == journal::MarkPath(directory) || path == EtcdSettingsPath(directory)) {
      return Fail(Error::kExists, "{} is a store already", directory);
    }
    if (path == journal::LogFolder(directory) || path == ImageFolder(directory)) {
      const auto inner = journal::ListDirectory(disk, path);
      if (absl::IsNotFound(inner.status())) return occupied(path);
      RETURN_IF_ERROR(inner.status());
      for (const std::string& inner_name : *inner) {
        const std::string file = fmt::format("{}/{}", path, inner_name);
        if (file != journal::LogPath(directory, 1) && !IsDebris(disk, path, inner_name))
          return occupied(file);
      }
    } else if (!IsDebris(disk, directory, name)) {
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

absl::Status LayOutStore(const Disk& disk, const std::string& directory,
                         const state::State& state) {
  RETURN_IF_ERROR(journal::SyncDirectory(disk, directory + "/.."));
  RETURN_IF_ERROR(journal::MakeDirectory(disk, ImageFolder(directory)));
  const journal::Identity identity = NewIdentity(state.level);
  const journal::Position start{state.index, 0};
  if (state.index > 0) {
    RunFolder runs(MemorySettingsOf(state), disk, directory);
    state::State moved = state;
    RETURN_IF_ERROR(MoveKeysTo(runs, moved));
    RETURN_IF_ERROR(
        WriteImage(disk, directory, runs, moved, HeaderOf(moved, identity.id, start)).status());
  }
  return journal::Writer::Create(disk, directory, identity, start);
}

absl::Status CreateStore(const Disk& disk, const std::string& directory,
                         const state::State& state) {
  ASSIGN_OR_RETURN(HeldDirectory held, HeldDirectory::Make(disk, directory));
  RETURN_IF_ERROR(CheckVacant(held.disk(), directory));
  RETURN_IF_ERROR(LayOutStore(held.disk(), directory, state));
  return held.Adopt();
}

}  // namespace epochal::replay
