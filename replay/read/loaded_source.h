#pragma once

#include "replay/read/source.h"

namespace epochal::replay {

// A snapshot's state.
class LoadedSource : public ReadSource {
 public:
  explicit LoadedSource(Loaded loaded) : loaded_(std::move(loaded)) {}

  const Loaded& loaded() const { return loaded_; }

  absl::StatusOr<uint64_t> Index() override { return loaded_.state.index; }
  absl::StatusOr<Indexed<state::Table>> CopyTable(std::string_view table) override;
  absl::StatusOr<Loaded> CopyState() override { return loaded_; }
  absl::Status Fetch(const state::KeyMap& map,
                     std::optional<std::span<const std::string_view>> keys) override;

 private:
  absl::StatusOr<uint64_t> VisitCatalog(std::optional<std::string_view> /*table*/,
                                        Visit<state::State> visit) override {
    return VisitViews(visit);
  }
  absl::StatusOr<uint64_t> VisitViews(Visit<state::State> visit) override;
  absl::StatusOr<uint64_t> VisitPartition(std::string_view table, uint32_t number,
                                          Visit<SharedPartition> visit) override;

  const Loaded loaded_;
};

}  // namespace epochal::replay
