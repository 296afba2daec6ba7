// The operations on upsert tables.
#pragma once

#include "state/handler.h"

namespace epochal::state {

Outcome Handle(wire::CreateTable::Reader op, Context& context);
Outcome Handle(wire::DropTable::Reader op, Context& context);
Outcome Handle(wire::StartConsuming::Reader op, Context& context);
Outcome Handle(wire::AddRecords::Reader op, Context& context);
Outcome Handle(wire::AddSegment::Reader op, Context& context);
Outcome Handle(wire::ReplaceSegment::Reader op, Context& context);
Outcome Handle(wire::RemoveSegment::Reader op, Context& context);
Outcome Handle(wire::TakeSnapshot::Reader op, Context& context);
Outcome Handle(wire::OffloadFailure::Reader op, Context& context);

}  // namespace epochal::state
