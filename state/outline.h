// The part of a state that decides whether some operations are accepted.
#pragma once

#include <span>

#include "schema/check.h"
#include "state/state.h"

namespace epochal::state {

// Whether an outline also has the names that sort near those that the operations give. They change
// no decision, but a refusal offers one of them for a name that it does not find.
enum class Neighbours { kLeftOut, kIncluded };

// A state that accepts and refuses `operations` as `state` would, and is made in a time that
// follows from them alone. It shares all views. Of the tables it has only what the operations name,
// and the segments that are consuming, committing or loading there, all without keys and docs.
State OutlineFor(std::span<const schema::Checked> operations, const State& state,
                 Neighbours neighbours);

}  // namespace epochal::state
