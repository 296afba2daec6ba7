// The model's rules for views on views, each worked out by looking at everything.
#include <utility>

#include "tests/state/model.h"

namespace epochal::test {
namespace {

bool Lists(const Json& list, const Json& name) {
  return std::find(list.begin(), list.end(), name) != list.end();
}

std::vector<std::string> PartitionsRead(const Json& view, const Json& partition,
                                        const std::string& base_name, const Json& base) {
  bool mapped = false;
  for (const Json& other : view["partitions"]) mapped |= other["sources"].contains(base_name);
  if (mapped && !partition["sources"].empty())
    return partition["sources"].value(base_name, Json::array());
  std::vector<std::string> all;
  for (const auto& entry : base["partitions"].items()) all.push_back(entry.key());
  return all;
}

bool ReadsOnlyUsable(const Json& views, const std::string& mv, const Json& partition) {
  for (const std::string name : views[mv]["baseTables"]) {
    if (!ModelViews::IsBaseView(views, mv, name)) continue;
    const Json& base = views[name];
    if (!base["detail"].is_null()) return false;
    if (!base["ivm"]) continue;
    for (const std::string& read : PartitionsRead(views[mv], partition, name, base)) {
      if (!base["partitions"].contains(read) || !base["partitions"][read]["usable"]) return false;
    }
  }
  return true;
}

}  // namespace

bool ModelViews::IsBaseView(const Json& views, const std::string& mv, const std::string& table) {
  return table != mv && views.contains(table) && !Lists(views[mv]["excludedTables"], table);
}

std::optional<Json> ModelViews::ImpliedChange(const Json& before, const Json& after,
                                              const Json& op) {
  Json change = {{"table", op["mv"]}, {"kind", "replace"}, {"spares", op["mv"]}};
  if (op["op"] == "dropMv") {
    change.update({{"kind", "schema"}, {"event", "drop"}});
    return change;
  }
  if (op["op"] == "addTask" && op["task"]["status"] == "success" &&
      (!before["ivm"] || !before["detail"].is_null())) {
    change["event"] = "rebuild";
    return change;
  }
  for (const auto& entry : before["partitions"].items()) {
    if (!after["partitions"].contains(entry.key())) change["partitions"].push_back(entry.key());
  }
  for (const auto& entry : after["partitions"].items()) {
    const Json was = before["partitions"].value(entry.key(), Json{{"refreshEpoch", 0}});
    if (was["refreshEpoch"] != entry.value()["refreshEpoch"])
      change["partitions"].push_back(entry.key());
  }
  if (!change.contains("partitions")) return std::nullopt;
  return change;
}

// Starts from each partition's own state, and strikes partitions off until none changes.
void ModelViews::MarkUsable(Json& views, int level) {
  for (Json& view : views) {
    for (Json& partition : view["partitions"])
      partition["usable"] = !partition["dirty"] && view["detail"].is_null();
  }
  for (bool changed = level >= 4; std::exchange(changed, false);) {
    for (const auto& view : views.items()) {
      for (Json& partition : view.value()["partitions"]) {
        if (!partition["usable"] || ReadsOnlyUsable(views, view.key(), partition)) continue;
        partition["usable"] = false;
        changed = true;
      }
    }
  }
}

}  // namespace epochal::test
