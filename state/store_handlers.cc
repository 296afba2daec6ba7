#include "state/store_handlers.h"

#include <algorithm>

#include "base/errors.h"
#include "state/mv/lookup.h"
#include "state/upsert/lookup.h"

namespace epochal::state {
namespace {

absl::StatusOr<AttributeMap*> AttributesToSet(wire::SetAttributes::Reader op, Context& context) {
  if (op.hasMv()) {
    ASSIGN_OR_RETURN(View* const view, MutableView(op.getMv(), context.state));
    return &view->attributes;
  }
  if (!op.hasSegment()) {
    ASSIGN_OR_RETURN(Table* const table, MutableTable(op.getTable(), context));
    return &table->attributes;
  }
  ASSIGN_OR_RETURN(const Target target, TargetOf(op, context));
  return &target.partition.segments.MutableAttributes(target.id);
}

}  // namespace

Outcome Handle(wire::Upgrade::Reader op, Context& context) {
  if (op.getLevel() > kNewestLevel) {
    return Fail(Error::kLevel, "level {} needs a newer release; this one goes up to level {}",
                op.getLevel(), kNewestLevel);
  }
  context.state.level = std::max(context.state.level, static_cast<int>(op.getLevel()));
  return context.committed;
}

Outcome Handle(wire::SetAttributes::Reader op, Context& context) {
  ASSIGN_OR_RETURN(AttributeMap* const attributes, AttributesToSet(op, context));
  RETURN_IF_ERROR(CheckAttributeCount(op.getSet().size()));
  AttributeMap changed = WithAttributes(op.getSet(), *attributes);
  for (const auto name : op.getRemove()) changed.Erase(schema::ViewOf(name));
  RETURN_IF_ERROR(CheckAttributeCount(changed.size()));
  *attributes = std::move(changed);
  return context.committed;
}

}  // namespace epochal::state
