// Copies of a view's state for readers, which share nothing with the state.
#pragma once

#include "state/mv/usability.h"

namespace epochal::state {

Sources SourcesOf(const PartitionState& partition);

// `graph` must be of the state that the view is in.
ViewInfo Describe(const View& view, UsabilityGraph& graph);
ViewPartition Describe(const View& view, std::string_view name, const PartitionState& partition,
                       UsabilityGraph& graph);

}  // namespace epochal::state
