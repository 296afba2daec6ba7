#include "tests/state/model.h"

#include <set>

#include "epochal/error.h"
#include "epochal/limits.h"
#include "tools/json/write/operation_writer.h"

namespace epochal::test {
namespace {

int LevelNeeded(const Json& op) {
  static const std::set<std::string> second = {"syncPartitions",  "baseChange",  "invalidateMv",
                                               "renameBaseTable", "alterMv",     "beginRefresh",
                                               "beginBatch",      "commitBatch", "finishRefresh"};
  static const std::set<std::string> third = {"alterTable",    "stopConsuming", "continueSegment",
                                              "rewind",        "sweepKeys",     "rebuildTable",
                                              "confirmRebuild"};
  const auto sets = [&op](const Json& defaults) {
    for (const auto& member : defaults.items()) {
      if (op.value(member.key(), member.value()) != member.value()) return true;
    }
    return false;
  };
  if (third.contains(op["op"]) || sets({{"more", false}}) || sets(ModelTables::LifecycleDefaults()))
    return 3;
  const Json none = Json::array();
  return second.contains(op["op"]) ||
                 sets({{"baseTables", none}, {"excludedTables", none}, {"syncWindow", false}})
             ? 2
             : 1;
}

}  // namespace

Json Model::Apply(const Json& op) {
  Model next = *this;  // So a refusal leaves no trace here, whatever was done before it.
  Json answer = Json::object();
  try {
    Demand(LevelNeeded(op) <= level_, "level");
    if (op["op"] == "upgrade") {
      Demand(op["level"] <= kNewestLevel, "level");
      next.level_ = std::max(level_, op["level"].get<int>());
    } else if (op.contains("mv") || op["op"] == "baseChange" || op["op"] == "renameBaseTable") {
      answer = next.views_.Apply(op, index_ + 1);
    } else {
      answer = next.tables_.Apply(op, index_ + 1);
    }
  } catch (const Refusal& refusal) {
    return {{"error", refusal.error}};
  }
  answer["index"] = ++next.index_;
  *this = std::move(next);
  return answer;
}

Json Model::Dump() const {
  return {{"index", index_}, {"level", level_}, {"mvs", views_.Dump()}, {"tables", tables_.Dump()}};
}

Json AnswerOf(const absl::StatusOr<Result>& answer) {
  if (!answer.ok()) return {{"error", ErrorName(ErrorOf(answer.status()))}};
  Output out;
  json::Writer writer(out);
  writer.Object([&] { json::WriteMembers(*answer, writer); });
  return Json::parse(out.text());
}

}  // namespace epochal::test
