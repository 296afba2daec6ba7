// The two ends of a store's socket.
#pragma once

#include <unistd.h>

#include <optional>
#include <string>
#include <utility>

#include <absl/status/statusor.h>

#include "journal/io/disk.h"

namespace epochal::protocol {

class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (fd_ >= 0) close(fd_);
  }

  bool is_open() const { return fd_ >= 0; }
  int get() const { return fd_; }

 private:
  int fd_;
};

// Neither socket blocks.

// Makes the socket's file with the disk's access, and listens. Error::kExists if it is there.
absl::StatusOr<Descriptor> ListenIn(const journal::Disk& disk, const std::string& directory);

// Nothing if nobody listens, or if this user may not connect.
std::optional<Descriptor> ConnectTo(const std::string& directory);

}  // namespace epochal::protocol
