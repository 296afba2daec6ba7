#include "tools/output.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/errors.h"

namespace epochal {

absl::Status Output::Flush() {
  if (fd_ < 0) return absl::OkStatus();
  for (std::string_view rest = text_; !rest.empty() && error_ == 0;) {
    const ssize_t written = write(fd_, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno == EAGAIN) {  // The parent made the pipe non-blocking.
      pollfd writable{fd_, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      error_ = errno;
    }
  }
  text_.clear();
  if (error_ == 0) return absl::OkStatus();
  return Fail(Error::kIo, "cannot write the output: {}", std::generic_category().message(error_));
}

bool Output::WaitForHangUp(std::chrono::milliseconds time) const {
  pollfd output{fd_, 0, 0};
  return poll(&output, 1, static_cast<int>(time.count())) > 0;
}

}  // namespace epochal
