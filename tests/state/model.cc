#include "tests/state/model.h"

namespace epochal::test {

void ModelViews::Apply(const Json& op) {
  const std::string name = op["mv"];
  if (op["op"] == "createMv") {
    Demand(!views_.contains(name), "exists");
    views_[name] = {{"ivm", op.value("ivm", true)},
                    {"taskHistory", op.value("taskHistory", 100)},
                    {"partitions", Json::object()},
                    {"tasks", Json::array()}};
    return;
  }
  Demand(views_.contains(name), "notFound");
  if (op["op"] == "dropMv") {
    views_.erase(name);
    return;
  }
  Json& view = views_[name];
  if (op.contains("partitionStates")) {
    Demand(view["ivm"], "refused");
    if (!op.value("merge", false)) view["partitions"].clear();
    view["partitions"].update(op["partitionStates"]);
    for (Json& state : view["partitions"])
      state["dirty"] = state["latestEpoch"] > state["refreshEpoch"];
  }
  if (op["op"] == "addTask") {
    Json& tasks = view["tasks"];
    for (const Json& task : tasks) Demand(task["id"] != op["task"]["id"], "exists");
    tasks.push_back(op["task"]);
    if (tasks.size() > view["taskHistory"]) tasks.erase(0);
  }
}

Json Model::Apply(const Json& op) {
  Model next = *this;  // So a refusal leaves no trace here, whatever was done before it.
  Json answer = Json::object();
  try {
    if (op["op"] == "upgrade") {
      Demand(op["level"] <= 1, "level");
    } else if (op.contains("mv")) {
      next.views_.Apply(op);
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
  return {{"index", index_}, {"level", 1}, {"mvs", views_.Dump()}, {"tables", tables_.Dump()}};
}

}  // namespace epochal::test
