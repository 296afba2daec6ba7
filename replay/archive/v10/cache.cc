#include "replay/archive/v10/cache.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "base/errors.h"
#include "base/text.h"
#include "journal/checksum.h"
#include "replay/archive/v10/faults.h"

namespace epochal::archive {
namespace {

using journal::File;

// The four lines of NAME.version. The last is a checksum of the other three and of the header.
std::string VersionText(const Version& version, std::string_view header) {
  const std::string text =
      fmt::format("{}\n{}\n{}\n", version.size, version.etag, version.modified);
  return fmt::format("{}{:016x}\n", text, journal::Checksum(header, journal::Checksum(text)));
}

size_t BitmapBytes(const Layout& layout) { return (layout.files.size() + 7) / 8; }

}  // namespace

CachePlace CachePlace::Under(const std::string& root, const RangeReader& source) {
  constexpr size_t kLongestName = 100;
  const std::string shown = source.name();
  std::string name = shown.substr(shown.rfind('/') + 1, kLongestName);
  std::replace_if(
      name.begin(), name.end(),
      [](char c) { return !absl::ascii_isalnum(c) && c != '.' && c != '-'; }, '_');
  if (name.find_first_not_of('.') == std::string::npos) name = "object";
  const std::string identity = source.identity();
  return {fmt::format("{}/{:016x}{:016x}", root, journal::Checksum(identity),
                      journal::Checksum(identity, 1)),
          name};
}

absl::StatusOr<Cache> Cache::Open(const journal::Disk& disk, const std::string& directory,
                                  const std::string& name) {
  if (name.empty() || name == "." || name == ".." ||
      name.find_first_of({'/', '\0'}) != std::string::npos) {
    return Fail(Error::kInvalid, "a cache's name must be one path component, and {} is not",
                Quote(name));
  }
  Cache cache;
  cache.directory_ = directory;
  cache.stem_ = directory + "/" + name;
  RETURN_IF_ERROR(journal::MakeDirectories(disk, cache.stem_ + ".lock"));
  ASSIGN_OR_RETURN(cache.disk_, disk.PinnedTo(directory));
  auto lock = journal::DirectoryLock::Take(cache.disk_, cache.stem_ + ".lock");
  if (ReasonOf(lock.status()) == Reason::kLocked) {
    return MakeFault(
        Fault::kCacheInUse,
        fmt::format("cache in use: another process has {} open; wait for it, or use another cache",
                    cache.stem_));
  }
  ASSIGN_OR_RETURN(cache.lock_, std::move(lock));
  // The last process may have died before it synced a container's name, or its removal.
  RETURN_IF_ERROR(journal::SyncDirectory(cache.disk_, directory));
  const absl::Status loaded = cache.Load();
  if (!absl::IsDataLoss(loaded) && !absl::IsNotFound(loaded)) RETURN_IF_ERROR(loaded);
  return cache;
}

absl::Status Cache::Load() {
  ASSIGN_OR_RETURN(const std::string stored, journal::ReadFile(disk_, stem_ + ".header"));
  ASSIGN_OR_RETURN(const std::string text, journal::ReadFile(disk_, stem_ + ".version"));
  ASSIGN_OR_RETURN(const uint64_t size, HeaderSize(stored, stored.size(), stem_));
  const std::string_view header = std::string_view(stored).substr(0, size);
  const std::vector<std::string> lines = absl::StrSplit(text, '\n');
  if (lines.size() < 3 || !absl::SimpleAtoi(lines[0], &version_.size))
    return absl::DataLossError("");
  version_ = {version_.size, lines[1], lines[2]};
  if (text != VersionText(version_, header)) return absl::DataLossError("");
  ASSIGN_OR_RETURN(layout_, ParseHeader(header, version_.size, stem_));
  if (stored.size() != size + BitmapBytes(layout_)) return absl::DataLossError("");
  return Adopt(std::string_view(stored).substr(size));
}

// The bits of a container that is missing stay on the disk until it is made again.
absl::Status Cache::Adopt(std::string_view bitmap) {
  slots_.assign(layout_.containers.size(), {});
  for (uint32_t number = 0; number < slots_.size(); ++number) {
    const absl::StatusOr<uint64_t> size = journal::FileSize(disk_, ContainerPath(number));
    if (!absl::IsNotFound(size.status())) RETURN_IF_ERROR(size.status());
    slots_[number].exists = size.ok() && *size == layout_.containers[number].size;
  }
  bitmap_ = bitmap;
  for (const size_t file : layout_.by_offset) {
    if (!slots_[layout_.files[file].container].exists) bitmap_[file / 8] &= ~(1 << file % 8);
  }
  ASSIGN_OR_RETURN(header_file_, File::Open(disk_, stem_ + ".header", File::Mode::kWrite));
  return absl::OkStatus();
}

absl::Status Cache::Clear() {
  header_file_ = File();
  slots_.clear();
  RETURN_IF_ERROR(journal::Remove(disk_, stem_ + ".header"));  // This drops the bitmap too.
  RETURN_IF_ERROR(journal::SyncDirectory(disk_, directory_));
  ASSIGN_OR_RETURN(const auto names, journal::ListDirectory(disk_, directory_));
  const std::string containers = stem_ + ".container.";
  for (const std::string& name : names) {
    const std::string path = fmt::format("{}/{}", directory_, name);
    const bool container =
        path.starts_with(containers) &&
        path.find_first_not_of("0123456789", containers.size()) == std::string::npos;
    if (container || path == stem_ + ".version") RETURN_IF_ERROR(journal::Remove(disk_, path));
  }
  return absl::OkStatus();
}

absl::Status Cache::Reset(std::string_view header, Layout layout, const Version& version) {
  RETURN_IF_ERROR(Clear());
  layout_ = std::move(layout);
  version_ = version;
  // The zeros are written out now, so that setting a bit later cannot fail on a full disk.
  const std::string bitmap(BitmapBytes(layout_), '\0');
  RETURN_IF_ERROR(journal::ReplaceFile(disk_, stem_ + ".version", VersionText(version, header)));
  RETURN_IF_ERROR(journal::ReplaceFile(disk_, stem_ + ".header", std::string(header) + bitmap));
  return Adopt(bitmap);
}

bool Cache::HasAll() const {
  const std::vector<size_t>& files = layout_.by_offset;
  return std::all_of(files.begin(), files.end(), [this](size_t file) { return Has(file); });
}

absl::StatusOr<File> Cache::OpenContainer(uint32_t container) {
  const std::string path = ContainerPath(container);
  if (slots_[container].exists) return File::Open(disk_, path, File::Mode::kWrite);
  RETURN_IF_ERROR(Unmark(container));
  ASSIGN_OR_RETURN(File file, File::Open(disk_, path, File::Mode::kReplace));
  RETURN_IF_ERROR(file.Truncate(layout_.containers[container].size));
  RETURN_IF_ERROR(journal::SyncDirectory(disk_, directory_));
  slots_[container].exists = true;
  return file;
}

// Not synced: a bit that is lost costs only another fetch.
absl::Status Cache::Mark(std::span<const size_t> files) {
  if (files.empty()) return absl::OkStatus();
  const auto [first, last] = std::minmax_element(files.begin(), files.end());
  std::string bytes = bitmap_.substr(*first / 8, *last / 8 - *first / 8 + 1);
  for (const size_t file : files) bytes[file / 8 - *first / 8] |= 1 << file % 8;
  RETURN_IF_ERROR(header_file_.Write(layout_.header_bytes + *first / 8, bytes));
  bitmap_.replace(*first / 8, bytes.size(), bytes);
  return absl::OkStatus();
}

// Writes all of the bitmap, since an earlier sync may have failed and left any part of it behind.
absl::Status Cache::Unmark(uint32_t container) {
  for (const size_t file : layout_.by_offset) {
    if (layout_.files[file].container == container) bitmap_[file / 8] &= ~(1 << file % 8);
  }
  RETURN_IF_ERROR(header_file_.Write(layout_.header_bytes, bitmap_));
  return header_file_.Sync();
}

absl::StatusOr<View> Cache::ViewOf(size_t file) {
  const InternalFile& entry = layout_.files[file];
  if (entry.size == 0) return View();
  const Container container = layout_.containers[entry.container];
  std::shared_ptr<const char>& mapping = slots_[entry.container].mapping;
  if (mapping == nullptr) {
    ASSIGN_OR_RETURN(const File opened, OpenContainer(entry.container));
    ASSIGN_OR_RETURN(mapping, opened.Map(container.size));
  }
  return View{{mapping.get() + (entry.offset - container.offset), entry.size}, mapping};
}

absl::Status Cache::Evict(uint32_t container) {
  if (container >= slots_.size())
    return Fail(Error::kNotFound, "there is no container {}", container);
  RETURN_IF_ERROR(Unmark(container));
  slots_[container] = {};
  return journal::Remove(disk_, ContainerPath(container));
}

std::string Cache::ContainerPath(uint32_t container) const {
  return fmt::format("{}.container.{:05}", stem_, container);
}

}  // namespace epochal::archive
