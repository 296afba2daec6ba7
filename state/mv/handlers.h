// The operations on materialized views.
#pragma once

#include "state/handler.h"

namespace epochal::state {

// definition.cc
Outcome Handle(wire::CreateMv::Reader op, Context& context);
Outcome Handle(wire::DropMv::Reader op, Context& context);
Outcome Handle(wire::AlterMv::Reader op, Context& context);

// renaming.cc
Outcome Handle(wire::RenameBaseTable::Reader op, Context& context);
Outcome Handle(wire::RenameMv::Reader op, Context& context);
Outcome Handle(wire::SwapMvs::Reader op, Context& context);

// alignment.cc
Outcome Handle(wire::SyncPartitions::Reader op, Context& context);
Outcome Handle(wire::AlterPartitionStates::Reader op, Context& context);
Outcome Handle(wire::AddTask::Reader op, Context& context);

// invalidation.cc
Outcome Handle(wire::BaseChange::Reader op, Context& context);
Outcome Handle(wire::InvalidateMv::Reader op, Context& context);

// refresh.cc
Outcome Handle(wire::BeginRefresh::Reader op, Context& context);
Outcome Handle(wire::BeginBatch::Reader op, Context& context);
Outcome Handle(wire::CommitBatch::Reader op, Context& context);
Outcome Handle(wire::FinishRefresh::Reader op, Context& context);

}  // namespace epochal::state
