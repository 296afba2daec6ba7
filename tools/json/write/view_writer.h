#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "state/mv/usability.h"
#include "tools/json/write/writer.h"

namespace epochal::json {

// The members of a view in a dump. If `only` is given, it has just those partitions, which the view
// must have. They are sorted, and without repeats.
void WriteView(const state::View& view, state::UsabilityGraph& graph, Writer& out,
               std::optional<std::span<const std::string_view>> only = std::nullopt);

template <typename Map>
void WriteAttributes(const Map& attributes, Writer& out) {
  out.Name("attributes").Object([&] {
    for (const auto& entry : attributes) out.Name(entry.first).Text(entry.second);
  });
}

void WriteUsability(const Usability& usability, Writer& out);
void WriteEpochs(Epochs epochs, Writer& out);
void WriteCause(const std::optional<Cause>& cause, Writer& out);

}  // namespace epochal::json
