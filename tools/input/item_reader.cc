#include "tools/input/item_reader.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/errors.h"

namespace epochal::input {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

bool IsAny(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

std::string_view Stripped(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

// A byte-order mark can start any line, if files were concatenated.
std::string_view WithoutFraming(std::string_view line) {
  while (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

// A dump of a topic can start with nulls, which tell nothing of its layout. Returns the text after
// them, if a whole line of that has arrived.
std::string_view PastNulls(std::string_view text) {
  for (std::string_view rest = text; rest.find('\n') != std::string_view::npos;) {
    const std::string_view line = Stripped(rest.substr(0, rest.find('\n')));
    if (!line.empty() && line != "null") return rest.substr(rest.find_first_not_of(kSpace));
    rest.remove_prefix(rest.find('\n') + 1);
  }
  return text;
}

// Whether `rest` carries on an object that starts on the line `first`. If not, that line is whole
// or was cut short, and is the first of many.
bool Continues(std::string_view first, std::string_view rest) {
  const std::string_view second = rest.substr(0, rest.find('\n'));
  const std::string_view next = Stripped(rest);
  if (next.empty()) return false;
  if (first.back() != '}' && IsAny(next[0], ",}")) return true;
  if (!IsAny(first.back(), "{[,:")) return false;
  return next[0] == '"' ||
         (next[0] == '{' && (IsAny(rest[0], " \t") || Stripped(second).ends_with(',')));
}

}  // namespace

std::string Place::In(std::string_view file) const {
  return item == 0 ? fmt::format("{}:{}", file, line)
                   : fmt::format("{}:{} (item {})", file, line, item);
}

absl::Status TooLong() {
  return Fail(Error::kLimit, "the line is longer than the limit of {} MiB", kMaxItemBytes >> 20);
}

ItemReader::ItemReader(Stream& source, std::string_view start) : source_(source) { Append(start); }

absl::StatusOr<ItemReader::Event> ItemReader::Next() {
  while (true) {
    if (layout_ == Layout::kUndecided) Decide();
    if (layout_ != Layout::kUndecided) {
      const Event event = layout_ == Layout::kLines ? NextLine() : NextObject();
      if (event != Event::kPause) return event;
    }
    if (source_.at_end()) {
      if (!in_array_) return Event::kEnd;
      return Fail(Error::kInvalid, "{} is cut short: its array lacks the closing bracket",
                  source_.name());
    }
    paused_ = !paused_ && source_.WouldWait();
    if (paused_) {
      Shrink();
      return Event::kPause;
    }
    ASSIGN_OR_RETURN(const std::string_view text, source_.Read());
    Append(text);
  }
}

absl::StatusOr<bool> ItemReader::NextItem() {
  while (true) {
    ASSIGN_OR_RETURN(const Event event, Next());
    if (event == Event::kTooLong) return At(place_.In(source_.name()), TooLong());
    if (event != Event::kPause) return event == Event::kItem;
  }
}

// Chooses the layout. Never waits past the first line, whose sender may be awaiting an answer.
void ItemReader::Decide() {
  std::string_view text(buffer_.data(), end_);
  while (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  text = PastNulls(text);
  const size_t line_end = std::min(text.find('\n'), text.size());
  const size_t inside = text.starts_with('[') ? text.find_first_not_of(kSpace, 1) : line_end;
  if (inside < line_end) {
    const bool objects = IsAny(text[inside], "{]") || text.substr(inside).starts_with("null");
    layout_ = objects ? Layout::kObjects : Layout::kLines;
  } else if (line_end < text.size() || source_.at_end() || end_ > kMaxItemBytes) {
    const std::string_view first = Stripped(text.substr(0, line_end));
    const std::string_view rest = text.substr(std::min(line_end + 1, text.size()));
    const bool objects =
        first == "[" || first == "{" || (first.starts_with('{') && Continues(first, rest));
    layout_ = objects ? Layout::kObjects : Layout::kLines;
  }
}

ItemReader::Event ItemReader::NextLine() {
  const std::string_view held(buffer_.data(), end_);
  while (true) {
    scanned_ = std::min(held.find('\n', scanned_), end_);
    item_ = WithoutFraming(held.substr(begin_, scanned_ - begin_));
    const bool whole = scanned_ < end_ || (source_.at_end() && begin_ < end_);
    const bool too_long = item_.size() > kMaxItemBytes;
    if (!whole && !too_long && !skipping_) return Event::kPause;
    begin_ = scanned_ = std::min(scanned_ + 1, end_);
    if (!std::exchange(skipping_, !whole)) {
      place_.line = ++lines_;
      if (too_long) return Event::kTooLong;
      if (!Stripped(item_).empty()) return Event::kItem;
    }
    if (!whole) return Event::kPause;
  }
}

ItemReader::Event ItemReader::NextObject() {
  while (in_item_ || FindObjectStart()) {
    const bool whole = FindObjectEnd() || source_.at_end();
    item_ = std::string_view(buffer_).substr(begin_, scanned_ - begin_);
    const bool too_long = item_.size() > kMaxItemBytes;
    if (!whole && !too_long && !skipping_) break;
    begin_ = scanned_;
    in_item_ = !whole;
    if (!std::exchange(skipping_, !whole)) return too_long ? Event::kTooLong : Event::kItem;
    if (!whole) break;
  }
  return Event::kPause;
}

// Passes over what stands between objects.
bool ItemReader::FindObjectStart() {
  for (; scanned_ < end_; begin_ = ++scanned_) {
    const char c = buffer_[scanned_];
    if (c == '\n') ++lines_;
    if (c == (in_array_ ? ']' : '[')) {
      in_array_ = !in_array_;
    } else if (c != ',' && !IsAny(c, kSpace) && !IsAny(c, kByteOrderMark)) {
      place_ = {lines_ + 1, in_array_ ? place_.item + 1 : 0};
      in_item_ = true;
      break;
    }
  }
  return in_item_;
}

// Text that is not an object ends at a comma or at the end of its line. The parser refuses it.
bool ItemReader::FindObjectEnd() {
  for (; scanned_ < end_; ++scanned_) {
    const char c = buffer_[scanned_];
    const bool outermost = scanner_.depth() == 0;
    if (!scanner_.Take(c)) continue;
    if (outermost && (scanned_ > begin_ || skipping_) && IsAny(c, ",]\n")) return true;
    if (c == '\n') ++lines_;
    if (scanner_.closed()) {
      ++scanned_;
      return true;
    }
  }
  return false;
}

// Otherwise a reader that waits for days would keep the memory of its longest item.
void ItemReader::Shrink() {
  constexpr size_t kKeptBytes = size_t{1} << 20;
  if (buffer_.size() <= std::max(kKeptBytes, 4 * (end_ - begin_))) return;
  Append({});
  buffer_.resize(end_ + kItemPadding);
  buffer_.shrink_to_fit();
}

void ItemReader::Append(std::string_view text) {
  if (begin_ > 0) std::memmove(buffer_.data(), &buffer_[begin_], end_ - begin_);
  scanned_ -= begin_;
  end_ -= std::exchange(begin_, 0);
  buffer_.resize(std::max(buffer_.size(), end_ + text.size() + kItemPadding));
  end_ += text.copy(&buffer_[end_], text.size());
}

}  // namespace epochal::input
