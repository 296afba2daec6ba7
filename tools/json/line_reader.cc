#include "tools/json/line_reader.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "journal/file.h"
#include "journal/status_macros.h"

namespace epochal::json {
namespace {

constexpr size_t kReadBytes = size_t{256} << 10;
constexpr int kPipeBytes = 1 << 20;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// A mark can start any line of files that were joined.
std::string_view WithoutFraming(std::string_view line) {
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

}  // namespace

LineReader::LineReader(int fd, std::string name) : fd_(fd), name_(std::move(name)) {
  // A small pipe runs dry often, and each pause costs a sync.
  fcntl(fd, F_SETPIPE_SZ, kPipeBytes);
}

absl::StatusOr<LineReader::Event> LineReader::Next() {
  while (true) {
    const std::string_view held(buffer_.data(), end_);
    scanned_ = std::min(held.find('\n', scanned_), end_);
    line_ = WithoutFraming(held.substr(begin_, scanned_ - begin_));
    const bool whole = scanned_ < end_ || (at_end_ && begin_ < end_);
    const bool too_long = line_.size() > kMaxLineBytes;
    if (whole || too_long || skipping_) {
      begin_ = scanned_ = std::min(scanned_ + 1, end_);
      if (!std::exchange(skipping_, !whole)) {
        ++number_;
        if (too_long) return Event::kTooLong;
        if (line_.find_first_not_of(" \t\r") != std::string_view::npos) return Event::kLine;
      }
      if (whole) continue;
    }
    if (at_end_) return Event::kEnd;
    paused_ = !paused_ && !HasInput(0);
    if (paused_) return Event::kPause;
    RETURN_IF_ERROR(Fill());
  }
}

bool LineReader::HasInput(int timeout_ms) const {
  pollfd input{fd_, POLLIN, 0};
  return poll(&input, 1, timeout_ms) > 0;
}

absl::Status LineReader::Fill() {
  if (begin_ > 0) std::memmove(buffer_.data(), &buffer_[begin_], end_ - begin_);
  scanned_ -= begin_;
  end_ -= std::exchange(begin_, 0);
  buffer_.resize(std::max(buffer_.size(), end_ + kReadBytes + kLinePadding));
  while (true) {
    const ssize_t got = read(fd_, &buffer_[end_], kReadBytes);
    if (got >= 0) {
      end_ += got;
      at_end_ = got == 0;
      return absl::OkStatus();
    }
    if (errno != EINTR && errno != EAGAIN) return journal::IoError("read", name_, errno);
    HasInput(-1);
  }
}

}  // namespace epochal::json
