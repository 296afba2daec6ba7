// The operations on materialized views.
#pragma once

#include "state/handler.h"

namespace epochal::state {

Outcome Handle(wire::CreateMv::Reader op, Context& context);
Outcome Handle(wire::DropMv::Reader op, Context& context);
Outcome Handle(wire::AlterPartitionStates::Reader op, Context& context);
Outcome Handle(wire::AddTask::Reader op, Context& context);

}  // namespace epochal::state
