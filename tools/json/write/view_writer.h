#pragma once

#include "state/mv/usability.h"
#include "tools/json/write/writer.h"

namespace epochal::json {

// The members of a view in a dump.
void WriteView(const state::View& view, state::UsabilityGraph& graph, Writer& out);

void WriteAttributes(const state::AttributeMap& attributes, Writer& out);
void WriteUsability(const Usability& usability, Writer& out);
void WriteEpochs(Epochs epochs, Writer& out);
void WriteCause(const std::optional<Cause>& cause, Writer& out);

}  // namespace epochal::json
