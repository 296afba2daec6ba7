#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "tools/input/json_scanner.h"
#include "tools/input/stream.h"

namespace epochal::input {

inline constexpr size_t kMaxItemBytes = size_t{64} << 20;

// How much readable memory follows each item, as the JSON parser needs.
inline constexpr size_t kItemPadding = 64;

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

struct Place {
  uint64_t line = 0;
  uint64_t item = 0;  // From 1 in a JSON array, whose items may share a line. Otherwise 0.

  std::string In(std::string_view file) const;
};

// Splits text into items, in bounded memory. They are its lines, unless it starts as a JSON array
// of objects or as an object over several lines: then they are those objects. Blank lines and
// byte-order marks are dropped.
class ItemReader {
 public:
  enum class Event {
    kItem,
    kTooLong,  // Reported as soon as it is known. The rest of that item is then skipped.
    kPause,    // Nothing more has arrived. The next call waits.
    kEnd,
  };

  // `start` is what has been read from the source already.
  explicit ItemReader(Stream& source, std::string_view start = {});

  // Takes the items to be lines, however the text starts. Call it before Next.
  void ExpectLines() { layout_ = Layout::kLines; }

  absl::StatusOr<Event> Next();

  // Like Next, but waits through pauses and fails on an item that is too long. Returns false at the
  // end.
  absl::StatusOr<bool> NextItem();

  // The item and place of the last kItem or kTooLong. Valid until the next call.
  std::string_view item() const { return item_; }
  Place place() const { return place_; }

 private:
  enum class Layout { kUndecided, kLines, kObjects };

  // NextLine and NextObject return kPause if they need more text.
  Event NextLine();
  Event NextObject();

  void Decide();
  bool FindObjectStart();
  bool FindObjectEnd();
  void Append(std::string_view text);
  void Shrink();

  Stream& source_;
  Layout layout_ = Layout::kUndecided;
  std::string buffer_;
  // begin_ <= scanned_ <= end_. No item ends between the first two.
  size_t begin_ = 0;
  size_t scanned_ = 0;
  size_t end_ = 0;
  uint64_t lines_ = 0;  // The number of lines that end before `scanned_`.
  std::string_view item_;
  Place place_;
  bool skipping_ = false;
  bool paused_ = false;

  // Used only in Layout::kObjects.
  bool in_array_ = false;
  bool in_item_ = false;
  JsonScanner scanner_;
};

// The error for an item of more than kMaxItemBytes.
absl::Status TooLong();

}  // namespace epochal::input
