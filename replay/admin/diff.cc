#include "epochal/diff.h"

#include <algorithm>

#include "base/boundaries.h"
#include "base/text.h"
#include "replay/admin/compare_keys.h"
#include "replay/admin/compare_reports.h"
#include "replay/internals.h"
#include "replay/memory/budget.h"
#include "state/mv/usability.h"
#include "state/names.h"

namespace epochal::replay {
namespace {

using state::Partition;

// Visits each key of either map once, with both values. One is null where its map lacks the key.
template <typename Map, typename Visit>
void ForEachInEither(const Map& a, const Map& b, const Visit& visit) {
  for (const auto& entry : a) visit(entry.first, &entry.second, b.Find(entry.first));
  for (const auto& entry : b) {
    if (a.Find(entry.first) == nullptr) visit(entry.first, a.Find(entry.first), &entry.second);
  }
}

std::string OnlyIn(bool a) { return a ? "only A has it" : "only B has it"; }

void AddReason(const std::string& more, std::string& reason) {
  reason += (reason.empty() ? "" : "; ") + more;
}

// Describes the first attribute that differs, if any does.
std::optional<std::string> CompareAttributes(const state::AttributeMap& a,
                                             const state::AttributeMap& b) {
  const auto text = [](const state::Name* value) {
    return value == nullptr ? "absent" : Quote(*value);
  };
  std::optional<std::string> first;
  ForEachInEither(a, b, [&](std::string_view name, auto* in_a, auto* in_b) {
    if (first || (in_a != nullptr && in_b != nullptr && *in_a == *in_b)) return;
    first = fmt::format("attribute {} is {} in A and {} in B", Quote(name), text(in_a), text(in_b));
  });
  return first;
}

// Adds the first segment whose attributes differ.
void CompareSegmentAttributes(const state::Segments& a, const state::Segments& b,
                              PartitionDifference& difference) {
  for (const auto& [name, id] : a.by_name()) {
    const state::SegmentId* twin = b.by_name().Find(name);
    const auto differing =
        twin == nullptr ? std::nullopt : CompareAttributes(a[id].attributes, b[*twin].attributes);
    if (!differing) continue;
    difference.verdict = Verdict::kDifferent;
    return AddReason(fmt::format("in segment {}, {}", Quote(name), *differing), difference.reason);
  }
}

ViewDifference CompareViews(const state::View& a, const state::View& b,
                            Both<state::UsabilityGraph>& graphs) {
  ViewDifference difference;
  if (a.state() != b.state()) {
    difference.reason =
        fmt::format("its state is {} in A and {} in B", NameOf(a.state()), NameOf(b.state()));
  }
  if (const auto differing = CompareAttributes(a.attributes, b.attributes))
    AddReason(*differing, difference.reason);
  const auto epochs_of = [](const state::PartitionState* partition) {
    return partition == nullptr ? std::nullopt : std::optional(partition->epochs);
  };
  bool usable_alike = a.state() == b.state();  // Only the first partition that is not is named.
  ForEachInEither(a.partitions, b.partitions, [&](std::string_view name, auto* in_a, auto* in_b) {
    const Both<std::optional<Epochs>> epochs = {epochs_of(in_a), epochs_of(in_b)};
    if (epochs[0] != epochs[1]) {
      difference.partitions.emplace(name, epochs);
    } else if (usable_alike) {
      const bool usable_in_a = graphs[0].IsUsable(a, name, *in_a);
      usable_alike = usable_in_a == graphs[1].IsUsable(b, name, *in_b);
      if (usable_alike) return;
      AddReason(usable_in_a ? "only in B, " + graphs[1].ExplainBriefly(b, name)
                            : "only in A, " + graphs[0].ExplainBriefly(a, name),
                difference.reason);
    }
  });
  return difference;
}

// Such replicas must agree, whether or not each was told where its segments end in the stream.
bool SameAndSealed(const state::Segments& a, const state::Segments& b) {
  bool same = a.mutable_ids().empty() && b.mutable_ids().empty();
  ForEachInEither(a.by_name(), b.by_name(), [&same](auto& /*name*/, auto* in_a, auto* in_b) {
    same = same && in_a != nullptr && in_b != nullptr;
  });
  return same;
}

std::string Standing(const Partition& partition) {
  if (partition.segments.loading()) return "is loading a segment";
  const std::optional<uint64_t> offset = ResumeOffset(partition);
  return offset ? fmt::format("stands at offset {}", *offset) : "is not consuming";
}

class Comparer {
 public:
  Comparer(const Loaded& a, const Loaded& b, const DiffOptions& options)
      : sides_{&a, &b}, options_(options) {}

  absl::StatusOr<TableDifference> Tables(const state::Table& a, const state::Table& b) {
    TableDifference difference;
    if (a.config.comparison_type != b.config.comparison_type) {
      difference.verdict = Verdict::kDifferent;
      difference.reason =
          fmt::format("its values are of type {} in A and {} in B",
                      NameOf(a.config.comparison_type), NameOf(b.config.comparison_type));
      return difference;
    }
    if (a.health != b.health) {
      difference.reason =
          fmt::format("it is {} in A and {} in B", NameOf(a.health), NameOf(b.health));
    }
    if (const auto differing = CompareAttributes(a.attributes, b.attributes)) {
      difference.verdict = Verdict::kDifferent;
      AddReason(*differing, difference.reason);
    }
    absl::Status status;
    ForEachInEither(a.partitions, b.partitions, [&](uint32_t number, auto* in_a, auto* in_b) {
      PartitionDifference& partition = difference.partitions[number];
      if (in_a == nullptr || in_b == nullptr) {
        partition = {Verdict::kDifferent, OnlyIn(in_a != nullptr)};
      } else if (status.ok()) {
        status = Partitions({&**in_a, &**in_b}, partition);
        if (!options_.placement || partition.verdict == Verdict::kIncomparable) return;
        CompareSegmentAttributes((*in_a)->segments, (*in_b)->segments, partition);
      }
    });
    RETURN_IF_ERROR(status);
    return difference;
  }

 private:
  using Pair = Both<const Partition*>;

  absl::Status Partitions(Pair pair, PartitionDifference& difference) {
    const Partition& a = *pair[0];
    const Partition& b = *pair[1];
    const bool digests = a.keeps_digest && b.keeps_digest && !options_.placement;
    const bool in_step =
        ResumeOffset(a) == ResumeOffset(b) || SameAndSealed(a.segments, b.segments);
    const bool apart = !in_step && ResumeOffset(a) && ResumeOffset(b);
    // A side that does not consume may be anywhere, so only an agreement means something.
    const bool unsure = !in_step || a.segments.loading() || b.segments.loading();
    if (!apart && digests && *a.digest == *b.digest) return absl::OkStatus();
    if (!apart && !(unsure && digests)) {
      Buckets buckets = digests ? DifferingBuckets(*a.digest, *b.digest) : Buckets();
      RETURN_IF_ERROR(CompareKeys(sides_, pair, buckets.any() ? buckets : buckets.set(), options_,
                                  MemoryBudget::OfProcess()->limit() / 4, difference));
      if (difference.key_count == 0 && !digests) return absl::OkStatus();
      difference.verdict = Verdict::kDifferent;
      if (difference.key_count == 0)
        difference.reason = "a digest does not match its keys; verify both";
      if (!unsure) return absl::OkStatus();
    }
    difference = CompareReports({ReportsOf(a), ReportsOf(b)}, /*placement=*/false);
    difference = {.verdict = Verdict::kIncomparable,
                  .reason = fmt::format("A {} and B {}", Standing(a), Standing(b)),
                  .reports = difference.reports,
                  .reports_agree = difference.reports_agree};
    return absl::OkStatus();
  }

  const Both<const Loaded*> sides_;
  const DiffOptions& options_;
};

void AddView(const std::string& name, ViewDifference view, Difference& all) {
  ++all.view_count;
  if (view.reason.empty() && view.partitions.empty()) return;
  all.verdict = Verdict::kDifferent;
  all.views[name] = std::move(view);
}

absl::StatusOr<Difference> CompareStates(const Loaded& a, const Loaded& b,
                                         const DiffOptions& options) {
  const Selection only{options.mv, options.table};
  if (only.mv && b.state.views.Find(*only.mv) == nullptr) {
    RETURN_IF_ERROR(state::FindView(a.state, *only.mv).status());
  }
  if (only.table && b.state.tables.Find(*only.table) == nullptr) {
    RETURN_IF_ERROR(state::FindTable(a.state, *only.table).status());
  }
  Difference difference;
  Both<state::UsabilityGraph> graphs = {state::UsabilityGraph(a.state),
                                        state::UsabilityGraph(b.state)};
  ForEachInEither(
      a.state.views, b.state.views, [&](const std::string& name, auto* in_a, auto* in_b) {
        if (!only.HasView(name)) return;
        AddView(name,
                in_a != nullptr && in_b != nullptr ? CompareViews(**in_a, **in_b, graphs)
                                                   : ViewDifference{OnlyIn(in_a != nullptr), {}},
                difference);
      });
  absl::Status status;
  ForEachInEither(a.state.tables, b.state.tables,
                  [&](const std::string& name, auto* in_a, auto* in_b) {
                    if (!status.ok() || !only.HasTable(name)) return;
                    absl::StatusOr<TableDifference> table =
                        TableDifference{Verdict::kDifferent, OnlyIn(in_a != nullptr), {}};
                    if (in_a != nullptr && in_b != nullptr)
                      table = Comparer(a, b, options).Tables(**in_a, **in_b);
                    status = table.status();
                    if (table.ok()) AddTable(name, *std::move(table), difference);
                  });
  RETURN_IF_ERROR(status);
  return difference;
}

}  // namespace
}  // namespace epochal::replay

namespace epochal {

absl::StatusOr<Difference> Diff(const Snapshot& a, const Snapshot& b, const DiffOptions& options) {
  using replay::Internals;
  return PublicCall([&] {
    return replay::CompareStates(Internals::LoadedOf(a), Internals::LoadedOf(b), options);
  });
}

}  // namespace epochal
