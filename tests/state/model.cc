#include "tests/state/model.h"

#include <set>

#include "epochal/error.h"
#include "epochal/limits.h"
#include "tools/json/write/result_writer.h"

namespace epochal::test {
namespace {

int LevelNeeded(const Json& op) {
  static const std::set<std::string> second = {"syncPartitions",  "baseChange",  "invalidateMv",
                                               "renameBaseTable", "alterMv",     "beginRefresh",
                                               "beginBatch",      "commitBatch", "finishRefresh"};
  static const std::set<std::string> third = {"alterTable",    "stopConsuming", "continueSegment",
                                              "rewind",        "sweepKeys",     "rebuildTable",
                                              "confirmRebuild"};
  static const std::set<std::string> fourth = {"atomic", "setAttributes", "dropPartition",
                                               "renameMv", "swapMvs"};
  const auto sets = [&op](const Json& defaults) {
    for (const auto& member : defaults.items()) {
      if (op.value(member.key(), member.value()) != member.value()) return true;
    }
    return false;
  };
  const Json none = Json::array();
  if (fourth.contains(op["op"]) || sets({{"attributes", Json::object()}}) ||
      op.contains("yieldsTo") || (op["op"] == "syncPartitions" && sets({{"merge", false}})) ||
      (op["op"] != "addRecords" && op.contains("endOffset"))) {
    return 4;
  }
  if (third.contains(op["op"]) || sets({{"more", false}}) || sets(ModelTables::LifecycleDefaults()))
    return 3;
  return second.contains(op["op"]) ||
                 sets({{"baseTables", none}, {"excludedTables", none}, {"syncWindow", false}})
             ? 2
             : 1;
}

}  // namespace

void SetAttributes(Json& attributes, const Json& op) {
  attributes.update(op.value("set", Json::object()));
  for (const std::string name : op.value("remove", Json::array())) attributes.erase(name);
  Demand(attributes.size() <= 64, "refused");
}

Json Model::Step(const Json& op) {
  Demand(LevelNeeded(op) <= level_, "level");
  if (op["op"] == "upgrade") {
    Demand(op["level"] <= kNewestLevel, "level");
    level_ = std::max(level_, op["level"].get<int>());
    return Json::object();
  }
  if (op["op"] == "atomic") {
    Json results = Json::array();
    for (const Json& inner : op["operations"]) results.push_back(Step(inner));
    return {{"results", results}};
  }
  if (op["op"] == "dropTable" && level_ >= 4) {
    views_.Apply(
        {{"op", "baseChange"}, {"table", op["table"]}, {"kind", "schema"}, {"event", "drop"}},
        index_ + 1, level_);
  }
  const bool on_views =
      op.contains("mv") || op["op"] == "baseChange" || op["op"] == "renameBaseTable";
  return on_views ? views_.Apply(op, index_ + 1, level_) : tables_.Apply(op, index_ + 1, level_);
}

Json Model::Apply(const Json& op) {
  Model next = *this;  // So a refusal leaves no trace here, whatever was done before it.
  Json answer;
  try {
    answer = next.Step(op);
  } catch (const Refusal& refusal) {
    return {{"error", refusal.error}};
  }
  answer["index"] = ++next.index_;
  *this = std::move(next);
  return answer;
}

Json Model::Dump() const {
  return {{"index", index_},
          {"level", level_},
          {"mvs", views_.Dump(level_)},
          {"tables", tables_.Dump()}};
}

Json AnswerOf(const absl::StatusOr<Result>& answer) {
  if (!answer.ok()) return {{"error", ErrorName(ErrorOf(answer.status()))}};
  Output out;
  json::Writer writer(out);
  writer.Object([&] {
    writer.Name("index").Number(IndexOf(*answer));
    json::WriteResult(*answer, {}, writer);
  });
  return Json::parse(out.text());
}

}  // namespace epochal::test
