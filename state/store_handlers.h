// The operations that belong neither to views nor to tables alone. apply.cc has the atomic.
#pragma once

#include "state/handler.h"

namespace epochal::state {

Outcome Handle(wire::Upgrade::Reader op, Context& context);
Outcome Handle(wire::SetAttributes::Reader op, Context& context);

}  // namespace epochal::state
