#pragma once

#include <chrono>
#include <iterator>
#include <string>

#include <absl/status/status.h>
#include <fmt/core.h>

namespace epochal {

// Text on its way to a file descriptor. After a failed write the rest is dropped.
class Output {
 public:
  Output() = default;  // Keeps everything in text().
  explicit Output(int fd) : fd_(fd) {}

  std::string& text() { return text_; }

  template <typename... Args>
  void Print(fmt::format_string<Args...> format, Args&&... args) {
    fmt::vformat_to(std::back_inserter(text_), format, fmt::make_format_args(args...));
    FlushIfFull();
  }

  void FlushIfFull() {
    if (text_.size() >= kFullBytes) Flush().IgnoreError();
  }

  // Reports any failure so far.
  absl::Status Flush();

  // Sleeps for `time`, or until the output's reader hangs up. Returns whether it has hung up.
  bool WaitForHangUp(std::chrono::milliseconds time) const;

 private:
  static constexpr size_t kFullBytes = size_t{64} << 10;

  int fd_ = -1;
  int error_ = 0;
  std::string text_;
};

}  // namespace epochal
