#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

namespace epochal::json {

inline constexpr size_t kMaxLineBytes = size_t{64} << 20;

// How much readable memory follows each line, as the parser needs.
inline constexpr size_t kLinePadding = 64;

// Splits a file or a pipe into lines, in bounded memory. Drops blank lines and byte-order marks.
class LineReader {
 public:
  enum class Event {
    kLine,
    kTooLong,  // Said as soon as it is known. The rest of that line is then skipped.
    kPause,    // Nothing more has arrived. The next call waits.
    kEnd,
  };

  // `name` is for messages.
  LineReader(int fd, std::string name);

  absl::StatusOr<Event> Next();

  // Of the last kLine or kTooLong. Valid until the next call.
  std::string_view line() const { return line_; }
  uint64_t number() const { return number_; }

 private:
  bool HasInput(int timeout_ms) const;
  absl::Status Fill();

  const int fd_;
  const std::string name_;
  std::string buffer_;
  // begin_ <= scanned_ <= end_. No newline lies between the first two.
  size_t begin_ = 0;
  size_t scanned_ = 0;
  size_t end_ = 0;
  std::string_view line_;
  uint64_t number_ = 0;
  bool skipping_ = false;
  bool paused_ = false;
  bool at_end_ = false;
};

}  // namespace epochal::json
