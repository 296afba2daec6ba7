#include "tests/support/simulated_disk.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>
#include <filesystem>

#include "replay/admin/verify.h"

namespace epochal::test {
namespace {

// Tests copy thousands of images, which memory takes faster than a disk.
std::filesystem::path MirrorParent() {
  return access("/dev/shm", W_OK) == 0 ? "/dev/shm" : std::filesystem::temp_directory_path();
}

}  // namespace

std::string Step::Name() const {
  const bool random = path.ends_with(".run") || path.find("/epochal-") != std::string::npos;
  return std::string(call) + " " + (random ? path.substr(0, path.rfind('-')) + "-run" : path);
}

SimulatedDisk::SimulatedDisk(DiskState state, uint64_t seed)
    : root_(MirrorParent()), state_(std::move(state)), random_(seed) {}

absl::StatusOr<std::unique_ptr<replay::Engine>> SimulatedDisk::OpenStore(bool create,
                                                                         uint64_t history_bytes) {
  const replay::Environment usual{.disk = *this,
                                  .key_seed = 1,
                                  .timers = &timers_,
                                  .overrides = {.history_bytes = history_bytes}};
  return replay::Engine::Open(store(), replay::Engine::Mode::kOpen,
                              {.create_if_missing = create,
                               .level = 1,
                               .auto_checkpoint = false,
                               .segment_bytes = 8 * journal::kBlockBytes,
                               .logger = [](Severity, std::string_view) {}},
                              in_runs_ ? WithKeysInRuns(usual) : usual);
}

void SimulatedDisk::RequireSound() {
  for (const absl::Status& damage : Must(replay::VerifyStore(*this, store())).damage) Must(damage);
}

int64_t SimulatedDisk::Take(const Step& step, const std::function<int64_t(int)>& act) {
  const int fate = hook_ ? hook_(step) : 0;
  if (fate > 0) return -fate;
  const MutexLock lock(mutex_);
  return act(fate);
}

SimulatedDisk::Handle SimulatedDisk::Use(int fd) {
  const MutexLock lock(mutex_);
  const Handle& handle = handles_.at(fd);
  if (handle.lmdb_writes) {
    const std::string bytes = ReadFile(PathOf(handle.path));
    if (bytes != state_.Cached(handle.node)) state_.Write(handle.node, 0, bytes);
  }
  return handle;
}

void SimulatedDisk::Export(const std::string& relative, const std::string& bytes) {
  const std::filesystem::path path = PathOf(relative);
  std::filesystem::create_directories(path.parent_path());
  std::filesystem::remove(path);  // It may be mapped.
  WriteFile(path, bytes);
  exported_[relative] = bytes;
}

// No test moves a directory of this disk, so an open one is known by its path.
std::string SimulatedDisk::Relative(const journal::Place& place) {
  if (place.at == AT_FDCWD) return place.path.substr(root_.path().size() + 1);
  const MutexLock lock(mutex_);
  return handles_.at(place.at).path + place.path.substr(place.path.starts_with('.') ? 1 : 0);
}

int64_t SimulatedDisk::Open(const journal::Place& place, int flags) {
  const std::string relative = Relative(place);
  const bool creates = (flags & O_CREAT) != 0;
  return Take({"Open", relative, creates, creates},
              [&](int /*fate*/) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) -> int64_t {
                std::optional<DiskState::NodeId> node = state_.Find(relative);
                if (node && creates) return -EEXIST;
                if (creates) node = state_.Create(relative, /*directory=*/false);
                if (!node) return -ENOENT;
                const bool lmdb_writes = creates && relative.ends_with("/images/.scratch");
                if (lmdb_writes ||
                    (relative.ends_with(".image") && exported_[relative] != state_.Cached(*node))) {
                  Export(relative, state_.Cached(*node));
                }
                handles_[next_fd_] = {*node, relative, (flags & O_DIRECT) != 0, false, lmdb_writes};
                return next_fd_++;
              });
}

void SimulatedDisk::Close(int fd) {
  const MutexLock lock(mutex_);
  handles_.erase(fd);
}

int64_t SimulatedDisk::Read(int fd, uint64_t offset, std::span<char> into) {
  const Handle handle = Use(fd);
  return Take({"Read", handle.path}, [&](int fate) -> int64_t {
    const std::string uncached = handle.uncached ? state_.Uncached(handle.node) : "";
    std::string_view bytes = handle.uncached ? uncached : state_.Cached(handle.node);
    if (handle.uncached && (offset | into.size()) % journal::kBlockBytes != 0) return -EINVAL;
    bytes = bytes.substr(std::min(offset, bytes.size()), into.size());
    if (fate == kShort && !bytes.empty()) bytes.remove_suffix(random_.Below(bytes.size()));
    return static_cast<int64_t>(bytes.copy(into.data(), bytes.size()));
  });
}

int64_t SimulatedDisk::Write(int fd, uint64_t offset, std::string_view bytes) {
  const Handle handle = Use(fd);
  MutexLock lock(mutex_);
  const bool grows = offset + bytes.size() > state_.Cached(handle.node).size();
  handles_.at(fd).lmdb_writes = false;  // The trailer follows LMDB's last write.
  lock.Unlock();
  return Take({"Write", handle.path, true, grows},
              [&](int fate) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
                if (fate == kShort) bytes.remove_suffix(random_.Below(bytes.size()));
                state_.Write(handle.node, offset, bytes);
                for (auto [at, end] = mappings_.equal_range(handle.node); at != end; ++at) {
                  bytes.copy(&at->second.at(offset), at->second.size() - offset);
                }
                return std::ssize(bytes);
              });
}

int64_t SimulatedDisk::Stat(const journal::Place& place, journal::Attributes& attributes) {
  const std::optional<Handle> open =
      place.path.empty() ? std::optional(Use(place.at)) : std::nullopt;
  const std::string path = Relative(place);
  return Take({"Stat", path}, [&](int /*fate*/) {
    const std::optional<DiskState::NodeId> node = open ? open->node : state_.Find(path);
    if (!node) return -ENOENT;
    attributes = {.id = {.inode = *node},
                  .size = state_.Cached(*node).size(),
                  .owner = geteuid(),
                  .group = getegid(),
                  .mode = state_.IsDirectory(*node) ? S_IFDIR | 0700U : S_IFREG | 0600U,
                  .modified = std::time(nullptr)};
    return 0;
  });
}

int64_t SimulatedDisk::SetOwner(int /*fd*/, uid_t /*owner*/, gid_t /*group*/) { return -ENOTSUP; }
int64_t SimulatedDisk::SetMode(int /*fd*/, mode_t /*mode*/) { return -ENOTSUP; }

std::string SimulatedDisk::PathOf(int fd) { return PathOf(Relative({fd, ""})); }

int64_t SimulatedDisk::Allocate(int fd, uint64_t offset, uint64_t size) {
  const Handle handle = Use(fd);
  return Take({"Allocate", handle.path, true, true}, [&](int /*fate*/) {
    state_.Truncate(handle.node, std::max(offset + size, state_.Cached(handle.node).size()));
    return 0;
  });
}

int64_t SimulatedDisk::Truncate(int fd, uint64_t size) {
  const Handle handle = Use(fd);
  return Take({"Truncate", handle.path, true}, [&](int /*fate*/) {
    state_.Truncate(handle.node, size);
    return 0;
  });
}

int64_t SimulatedDisk::Sync(int fd) {
  const Handle handle = Use(fd);
  const int64_t result = Take({"Sync", handle.path, true}, [&](int fate) {
    if (fate != kIgnored) state_.Sync(handle.node);
    return 0;
  });
  if (result < 0 && result != -EINTR) {
    const MutexLock lock(mutex_);
    state_.FailSync(handle.node, random_);
  }
  return result;
}

int64_t SimulatedDisk::SyncDirectory(int fd) {
  const Handle handle = Use(fd);
  return Take({"SyncDirectory", handle.path, true}, [&](int fate) {
    if (fate != kIgnored) state_.Sync(handle.node);
    return 0;
  });
}

int64_t SimulatedDisk::Lock(int fd) {
  const Handle handle = Use(fd);
  return Take({"Lock", handle.path}, [&](int /*fate*/) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    for (const auto& other : handles_) {
      if (other.second.locked && other.second.node == handle.node) return -EWOULDBLOCK;
    }
    handles_.at(fd).locked = true;
    return 0;
  });
}

void SimulatedDisk::Unlock(int fd) {
  const MutexLock lock(mutex_);
  handles_.at(fd).locked = false;
}

int64_t SimulatedDisk::Map(int fd, size_t size, const char*& address) {
  const Handle handle = Use(fd);
  return Take({"Map", handle.path}, [&](int /*fate*/) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const std::string& bytes = state_.Cached(handle.node);
    if (size == 0 || size > bytes.size()) return -EINVAL;
    address = mappings_.emplace(handle.node, std::vector(&bytes[0], &bytes[size]))->second.data();
    return 0;
  });
}

void SimulatedDisk::Unmap(const char* address, size_t /*size*/) {
  const MutexLock lock(mutex_);
  std::erase_if(mappings_, [address](const auto& entry) { return entry.second.data() == address; });
}

int64_t SimulatedDisk::MakeDirectory(const journal::Place& place) {
  const std::string path = Relative(place);
  return Take({"MakeDirectory", path, true}, [&](int /*fate*/) {
    if (state_.Find(path)) return -EEXIST;
    return state_.Create(path, /*directory=*/true) ? 0 : -ENOENT;
  });
}

int64_t SimulatedDisk::List(const journal::Place& place, std::vector<std::string>& names) {
  const std::string path = Relative(place);
  return Take({"List", path}, [&](int /*fate*/) {
    const std::optional<DiskState::NodeId> node = state_.Find(path);
    if (!node) return -ENOENT;
    names = state_.Names(*node);
    return state_.IsDirectory(*node) ? 0 : -ENOTDIR;
  });
}

int64_t SimulatedDisk::Rename(const journal::Place& from, const journal::Place& to) {
  const std::string old_path = Relative(from);
  const std::string new_path = Relative(to);
  return Take({"Rename", new_path, true}, [&](int /*fate*/) {
    const std::optional<DiskState::NodeId> node = state_.Find(old_path);
    const bool moved = node && state_.Link(new_path, node);
    return moved && state_.Link(old_path, std::nullopt) ? 0 : -ENOENT;
  });
}

int64_t SimulatedDisk::Remove(const journal::Place& place) {
  const std::string path = Relative(place);
  return Take({"Remove", path, true}, [&](int /*fate*/) {
    return state_.Find(path) && state_.Link(path, std::nullopt) ? 0 : -ENOENT;
  });
}

state::State StateOf(replay::Engine& engine) { return Must(engine.CopyState()); }

void WriteImageOf(const journal::Disk& disk, const std::string& directory,
                  const replay::Recovery& recovered) {
  replay::RunFolder runs({}, disk, directory);
  Must(replay::WriteImage(disk, directory, runs, recovered.state, recovered.Header()));
}

replay::Environment WithKeysInRuns(replay::Environment environment) {
  environment.budget = std::make_shared<replay::MemoryBudget>(kMinMemoryBytes, /*eager=*/true);
  environment.upkeep = {.threads = false, .planner = replay::MergePlanner(/*step_bytes=*/600)};
  return environment;
}

}  // namespace epochal::test
