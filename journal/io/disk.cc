#include "journal/io/disk.h"

#include "base/errors.h"
#include "journal/io/file.h"

namespace epochal::journal {

absl::StatusOr<Disk> Disk::PinnedTo(const std::string& directory) const {
  ASSIGN_OR_RETURN(File opened, File::Open(*this, directory, File::Mode::kDirectory));
  Disk pinned = *this;
  pinned.pinned_ = std::make_shared<File>(std::move(opened));
  return pinned;
}

Disk Disk::Granting(Access access) const {
  Disk granting = *this;
  granting.access_ = access;
  return granting;
}

Place Disk::Locate(const std::string& path) const {
  if (pinned_ == nullptr || !path.starts_with(pinned_->path())) return {AT_FDCWD, path};
  const std::string rest = path.substr(pinned_->path().size());
  if (!rest.empty() && rest[0] != '/') return {AT_FDCWD, path};
  return {pinned_->fd_, "." + rest};
}

}  // namespace epochal::journal
