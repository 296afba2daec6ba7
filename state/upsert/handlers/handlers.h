// The operations on upsert tables.
#pragma once

#include "state/handler.h"

namespace epochal::state {

// table_handlers.cc
Outcome Handle(wire::CreateTable::Reader op, Context& context);
Outcome Handle(wire::DropTable::Reader op, Context& context);
Outcome Handle(wire::AlterTable::Reader op, Context& context);
Outcome Handle(wire::OffloadFailure::Reader op, Context& context);
Outcome Handle(wire::RebuildTable::Reader op, Context& context);
Outcome Handle(wire::ConfirmRebuild::Reader op, Context& context);

// partition_handlers.cc
Outcome Handle(wire::TakeSnapshot::Reader op, Context& context);
Outcome Handle(wire::Rewind::Reader op, Context& context);
Outcome Handle(wire::SweepKeys::Reader op, Context& context);
Outcome Handle(wire::DropPartition::Reader op, Context& context);

// segment_handlers.cc
Outcome Handle(wire::StartConsuming::Reader op, Context& context);
Outcome Handle(wire::AddRecords::Reader op, Context& context);
Outcome Handle(wire::StopConsuming::Reader op, Context& context);
Outcome Handle(wire::AddSegment::Reader op, Context& context);
Outcome Handle(wire::ReplaceSegment::Reader op, Context& context);
Outcome Handle(wire::ContinueSegment::Reader op, Context& context);
Outcome Handle(wire::RemoveSegment::Reader op, Context& context);

}  // namespace epochal::state
