#pragma once

#include "state/mv/view.h"
#include "tools/json/write/writer.h"

namespace epochal::json {

// The members of a view in a dump.
void WriteView(const state::View& view, Writer& out);

void WriteEpochs(Epochs epochs, Writer& out);
void WriteCause(const std::optional<Cause>& cause, Writer& out);

}  // namespace epochal::json
