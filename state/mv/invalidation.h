// The base changes that other operations imply, from level 4.
#pragma once

#include <string_view>
#include <vector>

#include "state/handler.h"

namespace epochal::state {

// A rebuild emits no row changes, so the views built on a view hear of it through these. Each does
// nothing below level 4.

void TellOfDroppedView(std::string_view view, Context& context);
void TellOfRewrittenView(std::string_view view, Context& context);

// `partitions` were removed or rebuilt. They may be in any order, and there may be none.
void TellOfReplacedPartitions(std::string_view view, std::vector<std::string_view> partitions,
                              Context& context);

// Invalidates every view on the table. It does nothing below level 4.
void TellOfDroppedTable(std::string_view table, Context& context);

}  // namespace epochal::state
