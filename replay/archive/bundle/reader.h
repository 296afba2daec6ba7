#pragma once

#include <memory>
#include <optional>
#include <string>

#include "epochal/bundle.h"
#include "replay/archive/v10/mapper.h"
#include "replay/directory/scratch.h"
#include "replay/image/header.h"
#include "replay/image/loaded.h"
#include "replay/memory/mapping_window.h"
#include "replay/memory/slab_memory.h"

namespace epochal::archive {

class Bundle : public std::enable_shared_from_this<Bundle> {
 public:
  struct Settings {
    SourceOptions source{};
    // The cache directory for a remote bundle. By default a temporary one, deleted afterwards.
    std::optional<std::string> cache{};
    bool allow_whole = false;  // See FetchOptions.

    // Protects a local bundle that others can delete or overwrite. If set, it must return an empty,
    // unlinked file, into which the bundle is copied before it is mapped.
    std::function<absl::StatusOr<journal::File>()> own_file{};

    // For the states that it loads. By default each has its own.
    std::shared_ptr<replay::SlabMemory> memory{};
  };

  // Reads the header and the names of the tables and views. A local file is mapped where it is.
  static absl::StatusOr<std::shared_ptr<Bundle>> Open(const std::string& url,
                                                      const Settings& settings);

  const replay::ImageHeader& header() const { return header_; }
  BundleInfo info() const { return {header_.position.index, header_.state_hash, size_}; }

  // Fetches no page. The tables and views that are not selected are empty.
  absl::StatusOr<replay::Loaded> Load(const replay::Selection& selection);

  // Fetches and checks everything.
  absl::StatusOr<state::State> LoadAudited();

 private:
  Bundle() = default;

  absl::Status OpenLocal(const std::string& path, const Settings& settings);
  absl::Status OpenRemote(const std::string& url, const Settings& settings);
  absl::Status ReadHeads();
  absl::Status Fetch(const std::vector<size_t>& files);
  absl::StatusOr<std::string_view> BytesOf(size_t file);
  absl::StatusOr<state::State> LoadFrom(const std::vector<size_t>& files);
  const Layout& layout() const { return mapper_ == nullptr ? local_layout_ : mapper_->layout(); }

  std::string name_;
  uint64_t size_ = 0;
  std::optional<replay::Scratch> temporary_;
  std::unique_ptr<Mapper> mapper_;
  Layout local_layout_;
  std::shared_ptr<const char> local_bytes_;
  std::shared_ptr<replay::SlabMemory> memory_;
  replay::MappingWindow window_;
  replay::ImageHeader header_;
  std::vector<size_t> entries_;  // The files that hold the state, in load order.
};

// OpenBundle, but the tables and views that are not selected read as empty.
absl::StatusOr<Snapshot> OpenPartOfBundle(const std::string& url, const BundleOptions& options,
                                          const replay::Selection& selection);

}  // namespace epochal::archive
