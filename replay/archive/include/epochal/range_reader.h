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

// Identifies one version of an object, so that a change can be detected.
struct Version {
  uint64_t size = 0;
  std::string etag{};      // A strong ETag, or empty.
  std::string modified{};  // The modification time. Compared only if there is no ETag.

  bool operator==(const Version&) const = default;
};

struct SourceOptions {
  int attempts = 5;  // Per read. The random wait between attempts doubles from `backoff`.
  std::chrono::milliseconds backoff{100};
  std::chrono::milliseconds patience{30'000};  // How long a server may stay silent.

  // Reads a setting such as AWS_REGION, and returns "" if it is not set. By default settings come
  // from the environment. docs/guide/archive.md lists them.
  std::function<std::string(const std::string& name)> setting{};
};

struct Traffic {
  uint64_t requests = 0;
  uint64_t bytes = 0;
};

// Reads byte ranges of one object. Thread-safe. No error message contains a secret.
class RangeReader {
 public:
  // Receives the bytes in order. If it returns an error, the read ends with that error.
  using Sink = std::function<absl::Status(std::string_view bytes)>;

  // Takes a path, or a URL that starts with file://, http://, https:// or s3://. Reads nothing yet.
  static absl::StatusOr<std::unique_ptr<RangeReader>> Open(const std::string& url,
                                                           const SourceOptions& options = {});
  virtual ~RangeReader() = default;

  // Reads `size` bytes, or fewer where the object ends. Gives the sink no byte outside that range,
  // and none of another version than `pin`. An object that is not there is Error::kNotFound.
  virtual absl::StatusOr<Version> Read(uint64_t offset, uint64_t size,
                                       const std::optional<Version>& pin, const Sink& sink) = 0;

  // Reads the whole object, without ranges. `start` is called before each attempt's first byte.
  virtual absl::StatusOr<Version> ReadWhole(const std::function<void(const Version&)>& start,
                                            const Sink& sink) = 0;

  virtual std::string name() const = 0;      // For messages.
  virtual std::string identity() const = 0;  // The same for every way to name the object.
  virtual Traffic traffic() const = 0;
};

}  // namespace epochal::archive
