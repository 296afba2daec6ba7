#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "tools/input/stream.h"

namespace epochal::input {

// A file or a pipe as UTF-8. UTF-16 and UTF-32 are known by their first bytes, and converted.
// Anything else passes unchecked, unless an encoding is named.
class TextSource : public Stream {
 public:
  // "-" is stdin. `encoding` is a name that iconv knows.
  static absl::StatusOr<std::unique_ptr<TextSource>> Open(const std::string& path,
                                                          const std::string& encoding = "");
  TextSource(const TextSource&) = delete;
  TextSource& operator=(const TextSource&) = delete;
  ~TextSource() override;

  absl::StatusOr<std::string_view> Read() override;

  // Reads all the remaining text.
  absl::StatusOr<std::string> ReadAll();

  bool at_end() const override { return at_end_; }
  bool WouldWait() const override { return fault_.ok() && !Poll(0); }

  const std::string& name() const override { return name_; }
  bool is_terminal() const;
  bool can_reopen() const { return can_reopen_; }

 private:
  TextSource() = default;

  bool Poll(int timeout_ms) const;
  absl::Status ReadBytes();
  absl::Status ChooseEncoding();
  std::string_view Convert();

  int fd_ = -1;
  std::string name_;
  std::string encoding_;
  bool can_reopen_ = false;
  bool chosen_ = false;
  bool at_end_ = false;
  void* converter_ = nullptr;  // An iconv_t.
  std::string bytes_;
  size_t held_ = 0;      // How many bytes of bytes_ have not been returned yet.
  uint64_t offset_ = 0;  // The input offset of bytes_[0], kept only while converting.
  std::string text_;
  absl::Status fault_;
};

}  // namespace epochal::input
