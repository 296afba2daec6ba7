// Reading parts of an object: a local file, or one behind HTTP, HTTPS or S3.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

namespace epochal::archive {

// Tells apart some of the failures that are Error::kIo.
enum class Fault {
  kOther,
  kChanged,   // The object is no longer the version that was first read.
  kNoRanges,  // The source serves only whole objects. See RangeReader::ReadWhole.
  kProtocol,  // A reply contradicts its request.
  kCacheInUse,
};

Fault FaultOf(const absl::Status& status);

// What shows that an object has changed.
struct Version {
  uint64_t size = 0;
  std::string etag{};      // A strong one, or empty.
  std::string modified{};  // Counts only without an ETag.

  bool operator==(const Version&) const = default;
};

struct SourceOptions {
  int attempts = 5;  // For each read, with a random wait between them that doubles from `backoff`.
  std::chrono::milliseconds backoff{100};
  std::chrono::milliseconds patience{30'000};  // How long a server may stay silent.

  // Reads a setting such as AWS_REGION, and gives an empty text for one that is not set. By
  // default, from the environment. docs/guide/archive.md lists them.
  std::function<std::string(const std::string& name)> setting{};
};

struct Traffic {
  uint64_t requests = 0;
  uint64_t bytes = 0;
};

// Its methods may be called from many threads at once. No message holds a secret.
class RangeReader {
 public:
  // Given the bytes in order. Its error ends the read, and is the read's.
  using Sink = std::function<absl::Status(std::string_view bytes)>;

  // Takes a path, or a URL that starts with file://, http://, https:// or s3://. Reads nothing yet.
  static absl::StatusOr<std::unique_ptr<RangeReader>> Open(const std::string& url,
                                                           const SourceOptions& options = {});
  virtual ~RangeReader() = default;

  // Reads `size` bytes, or fewer where the object ends. Gives the sink no byte outside that range,
  // and none of another version than `pin`. An object that is not there is Error::kNotFound.
  virtual absl::StatusOr<Version> Read(uint64_t offset, uint64_t size,
                                       const std::optional<Version>& pin, const Sink& sink) = 0;

  // For a source that cannot serve ranges. `start` is called before each attempt's first byte.
  virtual absl::StatusOr<Version> ReadWhole(const std::function<void(const Version&)>& start,
                                            const Sink& sink) = 0;

  virtual std::string name() const = 0;      // For messages.
  virtual std::string identity() const = 0;  // The same for every way to name the object.
  virtual Traffic traffic() const = 0;
};

}  // namespace epochal::archive
