#include "replay/archive/bundle/writer.h"

#include <algorithm>
#include <deque>

#include "base/boundaries.h"
#include "replay/archive/bundle/format.h"
#include "replay/archive/object/upload.h"
#include "replay/archive/v10/v10.h"
#include "replay/recovery/recover.h"
#include "state/image/values.h"

namespace epochal::archive {

namespace {

// Lists a bundle's files. The header needs all their sizes, and comes first.
class BundleContents : public state::ImageSink {
 public:
  absl::Status Put(std::string_view key, state::ImageValue value) override {
    if (value.page == nullptr) {
      AddCopy(key, std::string(journal::BytesOf(value.checksum)).append(value.body));
    } else {
      Add(key, sizeof(value.checksum) + value.body.size(),
          [this, value] { return Hold(value.checksum, *value.page); });
    }
    return absl::OkStatus();
  }

  absl::Status PutLazily(std::string_view key, const state::LazyPage& page) override {
    Add(key, sizeof(uint64_t) + page.size, [this, make = page.make] {
      const state::Cow<state::Page> made = make();
      return Hold(made->Checksum(), *made);
    });
    return absl::OkStatus();
  }

  // Returns the bundle's size.
  absl::StatusOr<uint64_t> Write(const std::string& url, const SourceOptions& options) {
    BundleSeal seal;
    for (const File& file : files_) seal.Add(file.name, file.content.size);
    AddCopy(BundleSeal::kName, journal::SealBlock(BundleSeal::kMagic, journal::BytesOf(seal)));
    std::rotate(files_.begin(), files_.end() - 1, files_.end());
    std::ranges::stable_sort(files_, {}, [](const File& file) { return KindOf(file.name); });

    std::vector<FileLabel> labels;
    labels.reserve(files_.size());
    for (const File& file : files_) labels.push_back({file.name, file.content.size});
    ASSIGN_OR_RETURN(const std::string header, MakeHeaderFor(labels, {}));
    std::vector<http::Body::Part> parts = {
        {header.size(), [&header] { return std::string_view(header); }}};
    for (File& file : files_) parts.push_back(std::move(file.content));
    const http::Body body(std::move(parts));
    RETURN_IF_ERROR(Upload(url, body, {.source = options}));
    return body.size();
  }

 private:
  struct File {
    std::string name;
    http::Body::Part content;
  };

  void Add(std::string_view name, uint64_t size, std::function<std::string_view()> bytes) {
    files_.push_back({std::string(name), {size, std::move(bytes)}});
  }

  void AddCopy(std::string_view name, std::string bytes) {
    const std::string_view copy = copies_.emplace_back(std::move(bytes));
    Add(name, copy.size(), [copy] { return copy; });
  }

  std::string_view Hold(uint64_t checksum, const state::Page& page) {
    page.NoteScan();
    return page_.assign(journal::BytesOf(checksum)).append(page.bytes());
  }

  std::vector<File> files_;
  std::deque<std::string> copies_;
  std::string page_;  // The value of the page that is being written.
};

}  // namespace

absl::StatusOr<BundleInfo> WriteBundle(const state::State& state, const replay::ImageHeader& header,
                                       const std::string& url, const SourceOptions& options) {
  BundleContents contents;
  const std::string body = header.Body();
  RETURN_IF_ERROR(contents.Put(replay::ImageHeader::kKey, {journal::Checksum(body), body}));
  RETURN_IF_ERROR(state::SaveState(state, state::KeysAs::kPages, contents));
  ASSIGN_OR_RETURN(const uint64_t bytes, contents.Write(url, options));
  return BundleInfo{header.position.index, header.state_hash, bytes};
}

absl::StatusOr<BundleInfo> Export(const std::string& directory, const std::string& url,
                                  const SourceOptions& options) {
  return PublicCall([&]() -> absl::StatusOr<BundleInfo> {
    ASSIGN_OR_RETURN(const std::string path, replay::CleanPath(directory));
    ASSIGN_OR_RETURN(const replay::Recovery recovery, replay::Recover(journal::Disk(), path));
    return WriteBundle(recovery.state, recovery.Header(), url, options);
  });
}

}  // namespace epochal::archive
