#include "tools/input/text_source.h"

#include <fcntl.h>
#include <iconv.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/errors.h"
#include "base/text.h"
#include "replay/directory/layout.h"

namespace epochal::input {
namespace {

using namespace std::string_view_literals;

constexpr size_t kReadBytes = size_t{256} << 10;
constexpr int kPipeBytes = 1 << 20;
constexpr size_t kSignatureBytes = 4;

// Detects UTF-16 or UTF-32 by the byte-order mark, or else by the zeros in the first characters.
std::string_view WideEncodingOf(std::string_view start) {
  std::string shape;
  for (const char byte : start.substr(0, kSignatureBytes)) shape += byte == '\0' ? '0' : 'x';
  if (start.starts_with("\xff\xfe\0\0"sv) || shape == "x000") return "UTF-32LE";
  if (start.starts_with("\0\0\xfe\xff"sv) || shape == "000x") return "UTF-32BE";
  if (start.starts_with("\xff\xfe") || shape == "x0x0") return "UTF-16LE";
  if (start.starts_with("\xfe\xff") || shape == "0x0x") return "UTF-16BE";
  return {};
}

std::string_view NoTextCause(std::string_view start) {
  if (start.starts_with("\x1f\x8b") || start.starts_with("\x28\xb5\x2f\xfd") ||
      start.starts_with("\xfd\x37\x7a\x58")) {
    return "is compressed; unpack it first";
  }
  if (start.starts_with("PK\x03\x04") || start.starts_with("\xd0\xcf\x11\xe0")) {
    return "is a workbook or a compressed archive; export or unpack it as text first";
  }
  return {};
}

}  // namespace

absl::StatusOr<std::unique_ptr<TextSource>> TextSource::Open(const std::string& path,
                                                             const std::string& encoding) {
  RETURN_IF_ERROR(replay::CleanPath(path).status());
  std::unique_ptr<TextSource> source(new TextSource);
  source->name_ = path == "-" ? "stdin" : path;
  source->encoding_ = encoding;
  source->fd_ = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                            : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat info {};
  if (source->fd_ < 0 || fstat(source->fd_, &info) != 0) {
    return journal::IoError("open", source->name_, errno);
  }
  if (S_ISDIR(info.st_mode)) {
    return Fail(Error::kInvalid, "{} is a directory, where a file is expected", source->name_);
  }
  source->can_reopen_ = path != "-" && S_ISREG(info.st_mode);
  // A small pipe runs dry often, and each pause costs `apply` a sync.
  fcntl(source->fd_, F_SETPIPE_SZ, kPipeBytes);
  return source;
}

TextSource::~TextSource() {
  if (converter_ != nullptr) iconv_close(converter_);
  if (fd_ >= 0) close(fd_);
}

bool TextSource::is_terminal() const { return isatty(fd_) != 0; }

absl::StatusOr<std::string_view> TextSource::Read() {
  RETURN_IF_ERROR(fault_);
  RETURN_IF_ERROR(ReadBytes());
  if (!chosen_) {
    // A whole short line must be answered, and cannot be the start of a wide encoding.
    const bool whole_line = held_ >= 2 && bytes_[0] != '\0' && bytes_[1] != '\0' && bytes_[0] > 0 &&
                            bytes_[held_ - 1] == '\n';
    if (held_ < kSignatureBytes && !at_end_ && !whole_line) return std::string_view();
    RETURN_IF_ERROR(ChooseEncoding());
  }
  if (converter_ != nullptr) return Convert();
  return std::string_view(bytes_.data(), std::exchange(held_, 0));
}

absl::StatusOr<std::string> TextSource::ReadAll() {
  std::string all;
  while (!at_end_) {
    ASSIGN_OR_RETURN(const std::string_view text, Read());
    all += text;
  }
  return all;
}

bool TextSource::Poll(int timeout_ms) const {
  pollfd input{fd_, POLLIN, 0};
  return poll(&input, 1, timeout_ms) > 0;
}

absl::Status TextSource::ReadBytes() {
  bytes_.resize(std::max(bytes_.size(), held_ + kReadBytes));
  while (true) {
    const ssize_t got = read(fd_, &bytes_[held_], kReadBytes);
    if (got >= 0) {
      held_ += got;
      at_end_ = got == 0;
      return absl::OkStatus();
    }
    if (errno != EINTR && errno != EAGAIN) return journal::IoError("read", name_, errno);
    Poll(-1);
  }
}

absl::Status TextSource::ChooseEncoding() {
  chosen_ = true;
  const std::string_view start(bytes_.data(), held_);
  if (const std::string_view cause = NoTextCause(start); !cause.empty()) {
    return Fail(Error::kInvalid, "{} {}", name_, cause);
  }
  if (encoding_.empty()) encoding_ = WideEncodingOf(start);
  if (encoding_.empty()) return absl::OkStatus();
  iconv_t converter = iconv_open("UTF-8", encoding_.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return Fail(Error::kInvalid, "no encoding {}; `iconv -l` lists them", Quote(encoding_));
  }
  converter_ = converter;
  return absl::OkStatus();
}

std::string_view TextSource::Convert() {
  text_.resize(std::max(text_.size(), 4 * held_));
  char* from = bytes_.data();
  char* to = text_.data();
  size_t room = text_.size();
  const bool stopped = iconv(converter_, &from, &held_, &to, &room) == static_cast<size_t>(-1);
  offset_ += from - bytes_.data();
  if (stopped && (errno == EILSEQ || at_end_)) {
    fault_ =
        Fail(Error::kInvalid, "{} is not {} at byte {}; it is cut short, or of mixed encodings",
             name_, encoding_, offset_);
    at_end_ = false;
  }
  std::memmove(bytes_.data(), from, held_);
  return {text_.data(), text_.size() - room};
}

}  // namespace epochal::input
