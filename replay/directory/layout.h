// A store's directory: the journal's files, and the images beside them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "journal/local/listing.h"

namespace epochal::replay {

using journal::Disk;

class Remote;

std::string ImageFolder(const std::string& directory);
std::string ImagePath(const std::string& directory, uint64_t index);
std::string ImageScratchPath(const std::string& directory);
absl::StatusOr<std::vector<uint64_t>> ListImages(const Disk& disk, const std::string& directory);

// For a directory that is to be no store any more.
absl::Status RemoveImagesAndRuns(const Disk& disk, const std::string& directory);

// The path without slashes at its end. An empty path is kInvalid.
absl::StatusOr<std::string> CleanPath(std::string path);

// Whether a directory has an image, or a journal that has been written to. If so it is a store,
// whatever else it lacks.
absl::StatusOr<bool> HoldsData(const Disk& disk, const std::string& directory);

// The file that makes a directory a replica of a store on etcd.
std::string EtcdSettingsPath(const std::string& directory);

// Where a writer may listen for requests.
std::string SocketPath(const std::string& directory);

// Where a restore into an existing directory keeps what it has fetched.
std::string RestoreStagingPath(const std::string& directory);

// A listing of a store's images and journal at one moment.
struct Survey {
  Disk disk;
  std::string directory;
  std::vector<uint64_t> images;  // Ascending. A writer may have trimmed some since.
  std::shared_ptr<const journal::Journal> journal;

  uint64_t acknowledged = 0;  // See Acknowledged.

  // The lowest index whose state can still be recovered.
  uint64_t earliest_index() const { return journal->earliest_index(); }
};

// Returns the index that the journal must reach: that of its mark or of the newest image, since an
// image is written only once its index is durable.
uint64_t Acknowledged(const Disk& disk, const std::string& directory,
                      const journal::Journal& journal, const std::vector<uint64_t>& images);

// Fails with kNotFound if the directory is not a store.
absl::StatusOr<Survey> SurveyStore(const Disk& disk, const std::string& directory,
                                   Remote* remote = nullptr);

// Fails with kTooNew if the store was created at a level that this build lacks.
absl::Status CheckFirstLevel(const std::string& directory, journal::Identity identity);

absl::Status NotAStore(const std::string& directory);

// The error for asking about an index before the earliest.
absl::Status Trimmed(const Survey& survey);

}  // namespace epochal::replay
