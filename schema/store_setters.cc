// The operations that belong neither to views nor to tables alone.
#include <algorithm>

#include "schema/setters.h"

namespace epochal::schema {

void Set(const Upgrade& op, Root root) { root.initUpgrade().setLevel(std::max(op.level, 0)); }

void Set(const Atomic& op, Root root) {
  auto list = root.initAtomic().initOperations(op.operations.size());
  unsigned at = 0;
  for (const Operation& inner : op.operations) {
    Root out = list[at++];
    if (std::holds_alternative<Atomic>(inner)) {
      out.initAtomic();  // Check refuses it whatever it holds, so nesting need not recurse.
    } else {
      std::visit([out](const auto& typed) { Set(typed, out); }, inner);
    }
  }
}

void Set(const SetAttributes& op, Root root) {
  using Out = wire::SetAttributes::Builder;
  Out out = root.initSetAttributes();
  if (op.mv) out.setMv(TextOf(*op.mv));
  if (op.table) out.setTable(TextOf(*op.table));
  out.setPartition(op.partition);
  if (op.segment) out.setSegment(TextOf(*op.segment));
  if (!op.set.empty()) FillAttributes(out.initSet(op.set.size()), op.set);
  if (!op.remove.empty()) SetNames(op.remove, out, &Out::initRemove);
}

}  // namespace epochal::schema
