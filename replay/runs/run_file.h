#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "journal/io/file.h"
#include "state/upsert/layers/piece.h"

namespace epochal::replay {

using state::Extent;
using state::RunName;

using RunSizes = std::map<RunName, uint64_t>;

std::string RunFileName(RunName name);
std::optional<RunName> ParseRunFileName(std::string_view file_name);

// A run, open for reading. It is read and never mapped, so a bad disk gives errors and no signal.
// It stays readable after it is deleted. Any thread may call.
class RunFile {
 public:
  // A run that is missing, or has another size than `bytes`, still gives a RunFile: every read of
  // it fails with its fault().
  static absl::StatusOr<std::shared_ptr<RunFile>> Open(const journal::Disk& disk,
                                                       const std::string& folder, RunName name,
                                                       uint64_t bytes);

  // For a run that is being written. Its writer calls Seal before it lets anything be read.
  RunFile(RunName name, journal::File file, bool temporary)
      : name_(name), path_(file.path()), file_(std::move(file)), temporary_(temporary) {}
  void Seal(uint64_t bytes);

  RunName name() const { return name_; }
  const std::string& path() const { return path_; }
  const journal::File& file() const { return file_; }
  uint64_t bytes() const { return bytes_; }
  bool temporary() const { return temporary_; }  // It is in no directory.
  const absl::Status& fault() const { return fault_; }

  void StartReading(Extent extent) const {
    if (fault_.ok()) file_.StartReading(extent.offset, extent.size);
  }

  // Reads the extent into `buffer`, which only grows, and returns it.
  absl::StatusOr<std::string_view> Read(Extent extent, std::string& buffer) const;

  // Checks the chunk that was read from `offset`, and returns its body.
  absl::StatusOr<std::string_view> BodyOf(std::string_view chunk, uint64_t offset) const;
  absl::StatusOr<std::string_view> ReadChunk(Extent extent, std::string& buffer) const;

  absl::Status Damaged(uint64_t offset, std::string_view what) const;

 private:
  const RunName name_;
  std::string path_;
  const journal::File file_;
  const bool temporary_;
  uint64_t bytes_ = 0;
  absl::Status fault_;
};

}  // namespace epochal::replay
