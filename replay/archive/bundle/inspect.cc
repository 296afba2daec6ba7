// Reading a bundle without restoring it.
#include "replay/archive/bundle/reader.h"
#include "replay/internals.h"

namespace epochal::archive {

absl::StatusOr<Snapshot> OpenPartOfBundle(const std::string& url, const BundleOptions& options,
                                          const replay::Selection& selection) {
  return PublicCall([&]() -> absl::StatusOr<Snapshot> {
    ASSIGN_OR_RETURN(const auto bundle,
                     Bundle::Open(url, {options.source, options.cache, options.allow_whole}));
    ASSIGN_OR_RETURN(replay::Loaded loaded, bundle->Load(selection));
    return replay::Internals::SnapshotOf(std::move(loaded));
  });
}

absl::StatusOr<Snapshot> OpenBundle(const std::string& url, const BundleOptions& options) {
  return OpenPartOfBundle(url, options, {});
}

// Never uses a persistent cache, because that would verify the cache instead of the bundle.
absl::StatusOr<Verification> VerifyBundle(const std::string& url, const BundleOptions& options) {
  return PublicCall([&]() -> absl::StatusOr<Verification> {
    const auto bundle =
        Bundle::Open(url, {.source = options.source, .allow_whole = options.allow_whole});
    const absl::Status audit = bundle.ok() ? (*bundle)->LoadAudited().status() : bundle.status();
    if (!absl::IsDataLoss(audit)) RETURN_IF_ERROR(audit);
    Verification result;
    result.images = 1;
    if (bundle.ok()) result.index = (*bundle)->info().index;
    if (!audit.ok()) result.damage.push_back(audit);
    return result;
  });
}

}  // namespace epochal::archive
