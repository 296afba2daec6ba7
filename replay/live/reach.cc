#include "replay/live/reach.h"

#include <algorithm>

namespace epochal::replay {

void Reach::Add(PartName name) {
  if (names_.empty() || names_.back() != name) names_.push_back(name);
  if (name.number == PartName::kTable) names_.push_back({name.table, PartName::kAttributes});
}

void Reach::Add(const schema::Checked& operation) {
  for (const schema::Checked& step : operation.steps()) AddStep(step);
}

void Reach::AddStep(const schema::Checked& step) {
  using Op = wire::Operation;
  const PartName views{{}, PartName::kViews};
  const auto in_table = [&step](int64_t number) { return PartName{step.Name("table"), number}; };
  switch (step.operation.which()) {
    case Op::START_CONSUMING:
    case Op::ADD_RECORDS:
    case Op::STOP_CONSUMING:
    case Op::ADD_SEGMENT:
    case Op::REPLACE_SEGMENT:
    case Op::CONTINUE_SEGMENT:
    case Op::REMOVE_SEGMENT:
    case Op::TAKE_SNAPSHOT:
    case Op::REWIND:
    case Op::SWEEP_KEYS:
    case Op::DROP_PARTITION:
      return Add(in_table(step.partition().value_or(0)));

    case Op::SET_ATTRIBUTES: {
      const wire::SetAttributes::Reader op = step.operation.getSetAttributes();
      if (op.hasMv()) return Add(views);
      return Add(in_table(op.hasSegment() ? op.getPartition() : PartName::kAttributes));
    }

    case Op::DROP_TABLE:
      Add(views);
      [[fallthrough]];
    case Op::CREATE_TABLE:
    case Op::ALTER_TABLE:
    case Op::OFFLOAD_FAILURE:
    case Op::REBUILD_TABLE:
    case Op::CONFIRM_REBUILD:
      return Add(in_table(PartName::kTable));

    case Op::CREATE_MV:
    case Op::ALTER_MV:
    case Op::DROP_MV:
    case Op::RENAME_MV:
    case Op::SWAP_MVS:
    case Op::ALTER_PARTITION_STATES:
    case Op::ADD_TASK:
    case Op::SYNC_PARTITIONS:
    case Op::BASE_CHANGE:
    case Op::RENAME_BASE_TABLE:
    case Op::INVALIDATE_MV:
    case Op::BEGIN_REFRESH:
    case Op::BEGIN_BATCH:
    case Op::COMMIT_BATCH:
    case Op::FINISH_REFRESH:
      return Add(views);

    case Op::UPGRADE:
    case Op::ATOMIC:  // Neither of these two is ever a step.
    case Op::INVALID:
      return Add(PartName{});
  }
}

const std::vector<PartName>& Reach::Names() {
  std::sort(names_.begin(), names_.end());
  names_.erase(std::unique(names_.begin(), names_.end()), names_.end());
  return names_;
}

}  // namespace epochal::replay
