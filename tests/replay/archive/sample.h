// V10 objects for tests, and a source that holds one in memory.
#pragma once

#include <atomic>
#include <map>
#include <string>

#include "replay/archive/v10/faults.h"
#include "replay/archive/v10/v10.h"
#include "tests/support/basics.h"

namespace epochal::test {

// Files named by a letter each, from "a", of these sizes.
struct Sample {
  explicit Sample(const std::vector<size_t>& sizes, const archive::WriteOptions& options = {},
                  uint64_t seed = 1) {
    Random random(seed);
    for (const size_t size : sizes) {
      const std::string name(1, static_cast<char>('a' + contents.size()));
      std::string& content = contents[name];
      while (content.size() < size) content += static_cast<char>(1 + random.Below(255));
      files.push_back({name, {content}});
    }
    bytes = Must(archive::MakeHeader(files, options));
    header_bytes = bytes.size();
    for (const auto& entry : contents) bytes += entry.second;
  }
  Sample(const Sample&) = delete;

  std::map<std::string, std::string> contents;
  std::vector<archive::NewFile> files;
  size_t header_bytes = 0;
  std::string bytes;
};

class MemorySource : public archive::RangeReader {
 public:
  explicit MemorySource(std::string bytes, std::string etag = "1")
      : bytes_(std::move(bytes)), etag_(std::move(etag)) {}

  absl::StatusOr<archive::Version> Read(uint64_t offset, uint64_t size,
                                        const std::optional<archive::Version>& pin,
                                        const Sink& sink) override {
    ++requests_;
    const archive::Version version{bytes_.size(), etag_};
    absl::Status status = archive::CheckVersion(name(), pin, version);
    if (status.ok() && before_read) status = before_read(offset, size);
    if (status.ok()) status = sink(std::string_view(bytes_).substr(offset, size));
    if (!status.ok()) return status;
    return version;
  }
  absl::StatusOr<archive::Version> ReadWhole(
      const std::function<void(const archive::Version&)>& start, const Sink& sink) override {
    start({bytes_.size(), etag_});
    absl::Status status;
    for (size_t at = 0; at < bytes_.size() && status.ok(); at += 777)
      status = sink(std::string_view(bytes_).substr(at, 777));
    if (!status.ok()) return status;
    return archive::Version{bytes_.size(), etag_};
  }
  std::string name() const override { return "memory"; }
  std::string identity() const override { return name(); }
  archive::Traffic traffic() const override { return {requests_, 0}; }

  std::function<absl::Status(uint64_t offset, uint64_t size)> before_read;

 private:
  const std::string bytes_;
  const std::string etag_;
  std::atomic<uint64_t> requests_ = 0;
};

// More than comes with the header.
inline constexpr size_t kFar = 70'000;

}  // namespace epochal::test
