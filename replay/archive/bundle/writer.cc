#include "replay/archive/bundle/writer.h"

#include <algorithm>
#include <deque>

#include "base/boundaries.h"
#include "epochal/segment_file.h"
#include "replay/archive/bundle/format.h"
#include "replay/recovery/recover.h"
#include "state/image/values.h"

namespace epochal::archive {

absl::StatusOr<BundleInfo> WriteBundle(const state::State& state, const replay::ImageHeader& header,
                                       const std::string& url, const SourceOptions& options) {
  std::deque<std::string> copies;
  std::vector<NewFile> files(1);
  BundleSeal seal;
  const auto add = [&](std::string_view key, state::ImageValue value) {
    const std::string_view checksum = copies.emplace_back(journal::BytesOf(value.checksum));
    if (KindOf(key) != EntryKind::kPage) value.body = copies.emplace_back(value.body);
    files.push_back({std::string(key), {checksum, value.body}});
    seal.Add(key, checksum.size() + value.body.size());
    return absl::OkStatus();
  };
  const std::string body = header.Body();
  RETURN_IF_ERROR(add(replay::ImageHeader::kKey, {journal::Checksum(body), body}));
  RETURN_IF_ERROR(state::SaveState(state, add));
  const std::string sealed = journal::SealBlock(BundleSeal::kMagic, journal::BytesOf(seal));
  files[0] = {std::string(BundleSeal::kName), {sealed}};
  std::stable_sort(files.begin(), files.end(), [](const NewFile& a, const NewFile& b) {
    return KindOf(a.name) < KindOf(b.name);
  });
  ASSIGN_OR_RETURN(const uint64_t bytes, WriteSegmentFile(url, files, {.source = options}));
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
