// Which partitions are usable, and why the others are not. It is worked out when asked, and is
// neither stored nor hashed.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "state/mv/numbering.h"
#include "state/state.h"

namespace epochal::state {

// A graph of conditions, each of which holds if it has no fault of its own and all that it needs
// hold. A question explores only what it needs and is remembered, so asking about one partition
// costs what that reads, and asking about all is linear. Nothing recurses, and cycles do no harm.
class UsabilityGraph {
 public:
  // The state must outlive the graph, and must not change.
  explicit UsabilityGraph(const State& state) : state_(state) {}

  // In each of these the view is one of the state's, and has a partition of that name. The name
  // must outlive the graph.

  bool IsUsable(const View& view, std::string_view name, const PartitionState& partition);
  Usability Explain(const View& view, std::string_view name);

  // Explain(...).ToString(), in a time that does not grow with the chain.
  std::string ExplainBriefly(const View& view, std::string_view name);

 private:
  // The last three are needed by many partitions at once, which keeps the edges linear.
  enum class Kind : uint8_t {
    kPartition,      // This partition is usable.
    kValid,          // This view is valid.
    kBases,          // What each partition of this view needs of its base views.
    kAllBases,       // All partitions of this view's base views are usable.
    kAllPartitions,  // All partitions of this view are usable.
  };
  using Condition = std::tuple<Kind, const View*, std::string_view>;
  using Id = uint32_t;
  static constexpr Id kNoNode = UINT32_MAX;

  struct Node {
    Condition condition;
    Id fault = kNoNode;  // The node whose own fault this one suffers from. None if it holds.
    Id next = kNoNode;   // The next link on the way there. None at the end.
    uint32_t links = 0;  // The length of the chain from here.
  };

  Id Resolve(const Condition& condition);
  Id NodeFor(const Condition& condition);
  void Blame(Id node, Id needed);
  template <typename Visit>
  void ForEachNeed(const Condition& condition, const Visit& visit);
  const std::vector<const View*>& BaseViewsOf(const View& view);

  // The chain from `start`, without its middle if it has more than `most_links`.
  Usability ChainFrom(Id start, size_t most_links) const;

  const State& state_;
  std::vector<Node> nodes_;
  Numbering ids_;
  std::unordered_map<const View*, std::vector<const View*>> base_views_;  // Sorted by name.
};

}  // namespace epochal::state
