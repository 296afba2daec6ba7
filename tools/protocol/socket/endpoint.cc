#include "tools/protocol/socket/endpoint.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cerrno>

#include "base/errors.h"
#include "replay/directory/layout.h"

namespace epochal::protocol {
namespace {

using journal::File;

// An address holds only 107 bytes of path, so it leads through the open directory.
sockaddr_un AddressIn(const File& directory) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  replay::SocketPath(directory.DirectPath()).copy(address.sun_path, sizeof(address.sun_path) - 1);
  return address;
}

Descriptor NewSocket() {
  return Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

// The owner of the directory could swap the file for a link, which root must not follow. Returns
// false with errno set. A group that cannot be set gets no access.
bool GrantSocket(const char* path, const journal::Disk& disk) {
  const Descriptor file(open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat info {};
  if (!file.is_open() || fstat(file.get(), &info) != 0) return false;
  errno = ENOTSOCK;
  if (!S_ISSOCK(info.st_mode)) return false;
  const journal::Access& access = *disk.access();
  const bool given =
      fchownat(file.get(), "", access.owner, access.group.value_or(-1), AT_EMPTY_PATH) == 0;
  const mode_t mode = given && access.group_reads ? 0660 : 0600;  // Connecting is writing.
  return chmod(disk.fs().PathOf(file.get()).c_str(), mode) == 0;
}

}  // namespace

absl::StatusOr<Descriptor> ListenIn(const journal::Disk& disk, const std::string& directory) {
  const std::string path = replay::SocketPath(directory);
  const absl::StatusOr<File> folder = File::Open(disk, directory, File::Mode::kDirectory);
  RETURN_IF_ERROR(AsIo(folder.status()));
  const sockaddr_un address = AddressIn(*folder);
  Descriptor socket = NewSocket();
  if (!socket.is_open() ||
      bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0) {
    if (errno != EADDRINUSE) return AsIo(journal::IoError("listen on", path, errno));
    return Fail(Error::kExists, "{} exists; the store has a listener, or it is no socket", path);
  }
  // Nobody can connect before listen, so the file's first permissions do not matter.
  if (GrantSocket(address.sun_path, disk) && listen(socket.get(), SOMAXCONN) == 0) return socket;
  const int error = errno;
  journal::RemoveIfPossible(disk, path);
  return AsIo(journal::IoError("listen on", path, error));
}

std::optional<Descriptor> ConnectTo(const std::string& directory) {
  const absl::StatusOr<File> folder = File::Open({}, directory, File::Mode::kDirectory);
  if (!folder.ok()) return std::nullopt;
  const sockaddr_un address = AddressIn(*folder);
  Descriptor socket = NewSocket();
  if (connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0)
    return std::nullopt;
  return socket;
}

}  // namespace epochal::protocol
