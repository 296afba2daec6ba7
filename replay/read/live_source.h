#pragma once

#include "replay/engine/engine.h"
#include "replay/read/source.h"

namespace epochal::replay {

// An open store's state. The engine must outlive it.
class LiveSource : public ReadSource {
 public:
  LiveSource(Engine& engine, Seen seen) : engine_(engine), seen_(seen) {}

  absl::StatusOr<uint64_t> Index() override { return engine_.Index(seen_); }
  absl::StatusOr<Indexed<state::Table>> CopyTable(std::string_view table) override;
  absl::StatusOr<Loaded> CopyState() override;

 private:
  absl::StatusOr<uint64_t> VisitCatalog(std::optional<std::string_view> table,
                                        Visit<state::State> visit) override;
  absl::StatusOr<uint64_t> VisitViews(Visit<state::State> visit) override;
  absl::StatusOr<uint64_t> VisitPartition(std::string_view table, uint32_t number,
                                          Visit<SharedPartition> visit) override;

  // Called under a part's lock. The part is the same at each index from `rests_on` to the last.
  absl::StatusOr<uint64_t> IndexAfter(const absl::Status& visited, uint64_t rests_on) const;

  Engine& engine_;
  const Seen seen_;
};

}  // namespace epochal::replay
