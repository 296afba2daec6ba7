#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/state/model.h"

namespace epochal::test {
namespace {

using NameSet = std::set<std::string>;

NameSet SetOf(const Json& object, const std::string& member) {
  return object.value(member, NameSet());
}

bool Dirty(const Json& partition) { return partition["latestEpoch"] > partition["refreshEpoch"]; }

void Raise(Json& partition, uint64_t index, const std::string& reason) {
  partition["latestEpoch"] =
      std::max(partition["latestEpoch"], partition["refreshEpoch"]).get<uint64_t>() + 1;
  partition["cause"] = {{"index", index}, {"reason", reason}};
}

void Record(Json& view, const Json& task) {
  view["tasks"].push_back(task);
  if (view["tasks"].size() > view["taskHistory"]) view["tasks"].erase(0);
}

void EndRefresh(Json& view, Json task) {
  const Json refresh = std::exchange(view["refresh"], nullptr);
  if (refresh.is_null()) return;
  task["id"] = refresh["task"];
  for (const char* member : {"route", "rebuiltPartitions", "startedAt"}) {
    if (refresh.contains(member)) task[member] = refresh[member];
  }
  Record(view, task);
}

void Invalidate(Json& view, const std::string& reason) {
  view["detail"] = reason;
  EndRefresh(view, {{"status", "cancelled"}});
}

void DemandNewTask(const Json& view, const Json& id) {
  for (const Json& task : view["tasks"]) Demand(task["id"] != id, "exists");
  Demand(view["refresh"].is_null() || view["refresh"]["task"] != id, "exists");
}

void StopPending(Json& view, const std::string& name) {
  if (!view["refresh"].is_null()) view["refresh"]["captured"].erase(name);
}

void KeepOnly(Json& view, const Json& kept) {
  for (const Json before = view["partitions"]; const auto& entry : before.items()) {
    if (kept.contains(entry.key())) continue;
    view["partitions"].erase(entry.key());
    StopPending(view, entry.key());
  }
}

Json& PartitionOrNew(Json& view, const std::string& name) {
  const Json fresh = {{"refreshEpoch", 0}, {"latestEpoch", 0}, {"sources", Json::object()}};
  return *view["partitions"].emplace(name, fresh).first;
}

void Alter(Json& view, const Json& op, int level) {
  if (op.contains("baseTables")) {
    Demand(view["baseTables"].empty(), "refused");
    view["baseTables"] = SetOf(op, "baseTables");
  }
  if (op.contains("excludedTables")) {
    const NameSet excluded = SetOf(op, "excludedTables");
    for (const std::string& table : excluded)
      Demand(SetOf(view, "baseTables").contains(table), "notFound");
    for (const std::string& table : SetOf(view, "excludedTables")) {
      if (!excluded.contains(table)) Invalidate(view, table + " is no longer excluded");
    }
    view["excludedTables"] = excluded;
  }
  if (level >= 4 && view["syncWindow"] && !op.value("syncWindow", true))
    Invalidate(view, "its sync window was removed");
  view["syncWindow"] = op.value("syncWindow", view["syncWindow"]);
}

void RawChannel(Json& view, const Json& op) {
  if (op.contains("partitionStates")) {
    Demand(view["ivm"], "refused");
    if (!op.value("merge", false)) KeepOnly(view, op["partitionStates"]);
    for (const auto& entry : op["partitionStates"].items()) {
      PartitionOrNew(view, entry.key()).update(entry.value());
      view["partitions"][entry.key()]["cause"] = nullptr;
      StopPending(view, entry.key());
    }
  }
  if (op["op"] != "addTask") return;
  DemandNewTask(view, op["task"]["id"]);
  Record(view, op["task"]);
  if (op["task"]["status"] == "success") view["detail"] = nullptr;
}

bool GainsInView(const Json& views, const std::string& mv, const Json& before, const Json& after) {
  bool gained = false;
  for (const auto& table : after.items()) {
    if (!ModelViews::IsBaseView(views, mv, table.key())) continue;
    for (const Json& name : table.value()) gained |= !SetOf(before, table.key()).contains(name);
  }
  return gained;
}

void Sync(Json& views, const Json& op, uint64_t index, int level) {
  Json& view = views[op["mv"].get<std::string>()];
  Demand(view["ivm"], "refused");
  Json kept = op.value("merge", false) ? view["partitions"] : op["partitions"];
  for (const std::string& name : SetOf(op, "drop")) kept.erase(name);
  KeepOnly(view, kept);
  for (const auto& entry : op["partitions"].items()) {
    const bool known = view["partitions"].contains(entry.key());
    Json& partition = PartitionOrNew(view, entry.key());
    bool lost = false;
    for (const auto& old : partition["sources"].items()) {
      if (SetOf(view, "excludedTables").contains(old.key())) continue;
      for (const Json& name : old.value()) lost |= !SetOf(entry.value(), old.key()).contains(name);
    }
    if (!known || lost) {
      Raise(partition, index, known ? "lost a source" : "new partition");
    } else if (level >= 4 && GainsInView(views, op["mv"], partition["sources"], entry.value())) {
      Raise(partition, index, "gained a source");
    }
    partition["sources"].clear();
    for (const auto& table : entry.value().items()) {
      Demand(SetOf(view, "baseTables").contains(table.key()), "notFound");
      partition["sources"][table.key()] = table.value().get<NameSet>();
    }
  }
}

void InvalidateByHand(Json& view, const Json& op, uint64_t index) {
  if (!op.contains("partitions")) return Invalidate(view, op["reason"]);
  Demand(view["ivm"], "refused");
  for (const std::string& name : SetOf(op, "partitions")) {
    Demand(view["partitions"].contains(name), "notFound");
    Raise(view["partitions"][name], index, op["reason"]);
  }
}

// Returns the partitions to raise, or nothing if the view is to be invalidated.
std::optional<NameSet> Place(const Json& view, const Json& op) {
  const std::string table = op["table"];
  if (op["kind"] == "schema") return std::nullopt;
  if (!view["ivm"] || SetOf(view, "excludedTables").contains(table)) return NameSet();
  NameSet unplaced = SetOf(op, "partitions");
  NameSet raised;
  bool mapped = false;
  for (const auto& entry : view["partitions"].items()) {
    const Json& sources = entry.value()["sources"];
    mapped |= sources.contains(table);
    if (sources.empty()) raised.insert(entry.key());
    for (const std::string& name : SetOf(sources, table)) {
      if (SetOf(op, "partitions").contains(name)) raised.insert(entry.key());
      unplaced.erase(name);
    }
  }
  if (op["kind"] == "recover" || SetOf(op, "partitions").empty() || !mapped) return std::nullopt;
  if (view["syncWindow"] && !unplaced.empty()) return std::nullopt;
  return raised;
}

Json BaseChange(Json& views, const Json& op, uint64_t index) {
  const NameSet named = SetOf(op, "partitions");
  std::string reason = op.value("event", op["kind"] == "schema" ? "schema change" : op["kind"]);
  reason += " of " + op["table"].get<std::string>();
  if (!named.empty()) reason += fmt::format(" ({})", fmt::join(named, ", "));
  Json result = {{"raised", Json::object()}, {"invalidated", Json::array()}};
  for (const auto& entry : views.items()) {
    Json& view = entry.value();
    if (!SetOf(view, "baseTables").contains(op["table"])) continue;
    if (op.value("spares", "") == entry.key()) continue;
    const std::optional<NameSet> raised = Place(view, op);
    if (!raised) {
      Invalidate(view, reason);
      result["invalidated"].push_back(entry.key());
    }
    for (const std::string& name : raised.value_or(NameSet())) {
      Raise(view["partitions"][name], index, reason);
      result["raised"][entry.key()].push_back(name);
    }
  }
  return result;
}

void Rename(Json& view, const std::string& from, const std::string& to) {
  if (!SetOf(view, "baseTables").contains(from)) return;
  Demand(!SetOf(view, "baseTables").contains(to), "exists");
  for (const char* list : {"baseTables", "excludedTables"}) {
    NameSet names = SetOf(view, list);
    if (names.erase(from) > 0) names.insert(to);
    view[list] = names;
  }
  for (Json& partition : view["partitions"]) {
    Json& sources = partition["sources"];
    if (sources.contains(from)) sources[to] = Json(sources[from]);
    sources.erase(from);
  }
  if (!view["ivm"]) Invalidate(view, fmt::format("{} was renamed to {}", from, to));
}

bool Reads(const Json& view, const std::string& table) {
  return SetOf(view, "baseTables").contains(table);
}

void RenameBaseTable(Json& views, const std::string& from, const std::string& to, int level) {
  for (const auto& entry : views.items()) {
    const auto other = [&](const std::string& name) {
      return name != entry.key() && views.contains(name);
    };
    const bool misled = level >= 4 && Reads(entry.value(), from) && (other(from) || other(to));
    Rename(entry.value(), from, to);
    if (misled) Invalidate(entry.value(), fmt::format("{} was renamed to {}", from, to));
  }
}

void RenameMv(Json& views, const std::string& from, const std::string& to) {
  Demand(!views.contains(to), "exists");
  Json renamed = views[from];
  views.erase(from);
  for (Json& view : views) {
    if (Reads(view, to)) Invalidate(view, fmt::format("{} was renamed to {}", from, to));
    Rename(view, from, to);
  }
  EndRefresh(renamed, {{"status", "cancelled"}});
  views[to] = renamed;
}

void SwapMvs(Json& views, const std::string& first, const std::string& second) {
  Demand(views.contains(second), "notFound");
  for (const auto& entry : views.items()) {
    const bool swapped = entry.key() == first || entry.key() == second;
    if (swapped) EndRefresh(entry.value(), {{"status", "cancelled"}});
    if (!Reads(entry.value(), first) && !Reads(entry.value(), second)) continue;
    Demand(!swapped, "refused");
    Invalidate(entry.value(), fmt::format("{} was swapped with {}", first, second));
  }
  std::swap(views[first], views[second]);
}

Json BeginRefresh(Json& view, const Json& op, uint64_t index) {
  Demand(view["ivm"], "refused");
  DemandNewTask(view, op["task"]);
  const NameSet named = SetOf(op, "partitions");
  for (const std::string& name : named) Demand(view["partitions"].contains(name), "notFound");
  EndRefresh(view, {{"status", "cancelled"}});

  Json& partitions = view["partitions"];
  const std::string mode = op.value("mode", "incremental");
  const bool unusable = op.value("streamUnusable", false);
  const bool invalid = !view["detail"].is_null();
  const bool all_dirty =
      !partitions.empty() && std::all_of(partitions.begin(), partitions.end(), Dirty);
  const std::string route =
      unusable || invalid || (mode == "incremental" && all_dirty) ? "complete" : mode;
  const std::string why = unusable  ? "the stream is unusable"
                          : invalid ? "the view is invalid"
                                    : "on request";
  Json plan = {{"route", route}, {"rebuild", Json::array()}, {"catchUp", Json::array()}};
  Json& refresh = view["refresh"] = {{"task", op["task"]},
                                     {"route", route},
                                     {"rebuiltPartitions", 0},
                                     {"captured", Json::object()},
                                     {"requested", named}};
  if (op.contains("startedAt")) refresh["startedAt"] = op["startedAt"];
  for (const auto& entry : partitions.items()) {
    Json& partition = entry.value();
    if (route == "complete" || named.contains(entry.key()) ||
        (route == "incremental" && Dirty(partition))) {
      if (!Dirty(partition))
        Raise(partition, index, "refresh " + op["task"].get<std::string>() + ": " + why);
      refresh["captured"][entry.key()] = partition["latestEpoch"];
      if (mode == "complete") refresh["requested"].push_back(entry.key());
      plan["rebuild"].push_back(entry.key());
    } else if (route == "incremental") {
      plan["catchUp"].push_back(entry.key());
    }
  }
  return plan;
}

Json CommitBatch(Json& view, const Json& op) {
  Json& refresh = view["refresh"];
  Json result = {{"published", Json::array()}, {"skipped", Json::array()}};
  for (const std::string& name : SetOf(op, "partitions")) {
    const bool pending = refresh["captured"].contains(name);
    result[pending ? "published" : "skipped"].push_back(name);
    if (!pending) continue;
    Json& epoch = view["partitions"][name]["refreshEpoch"];
    epoch = std::max(epoch, refresh["captured"][name]);
    StopPending(view, name);
    if (!SetOf(refresh, "requested").contains(name)) {
      refresh["rebuiltPartitions"] = refresh["rebuiltPartitions"].get<int>() + 1;
    }
  }
  return result;
}

Json GoOn(Json& view, const Json& op) {
  Json& refresh = view["refresh"];
  Demand(!refresh.is_null() && refresh["task"] == op["task"], "stale");
  if (op["op"] == "commitBatch") return CommitBatch(view, op);
  if (op["op"] == "beginBatch") {
    for (const std::string& name : SetOf(op, "partitions")) {
      if (refresh["captured"].contains(name))
        refresh["captured"][name] = view["partitions"][name]["latestEpoch"];
    }
    return Json::object();
  }
  if (op["status"] == "success") {
    Demand(refresh["captured"].empty(), "refused");
    if (refresh["route"] == "complete") view["detail"] = nullptr;
  }
  Json result = {{"rebuiltPartitions", refresh["rebuiltPartitions"]}};
  Json task = op;
  for (const char* member : {"op", "mv", "task"}) task.erase(member);
  EndRefresh(view, task);
  return result;
}

}  // namespace

Json ModelViews::Apply(const Json& op, uint64_t index, int level) {
  const std::string kind = op["op"];
  if (kind == "baseChange") return BaseChange(views_, op, index);
  if (kind == "renameBaseTable") {
    RenameBaseTable(views_, op["from"], op["to"], level);
    return Json::object();
  }
  const std::string name = op["mv"];
  Demand(views_.contains(name) != (kind == "createMv"), kind == "createMv" ? "exists" : "notFound");
  if (kind == "renameMv" || kind == "swapMvs") {
    kind == "renameMv" ? RenameMv(views_, name, op["to"]) : SwapMvs(views_, name, op["with"]);
    return Json::object();
  }
  Json& view = views_[name];
  const Json before = view;
  Json result = Json::object();
  if (kind == "createMv") {
    view = Json::parse(R"({"detail":null,"baseTables":[],"excludedTables":[],"syncWindow":false,
                           "partitions":{},"tasks":[],"refresh":null,"attributes":{}})");
    view.update({{"ivm", op.value("ivm", true)}, {"taskHistory", op.value("taskHistory", 100)}});
    Alter(view, op, level);
  } else if (kind == "dropMv") {
    views_.erase(name);
  } else if (kind == "alterMv") {
    Alter(view, op, level);
  } else if (kind == "alterPartitionStates" || kind == "addTask") {
    RawChannel(view, op);
  } else if (kind == "syncPartitions") {
    Sync(views_, op, index, level);
  } else if (kind == "invalidateMv") {
    InvalidateByHand(view, op, index);
  } else if (kind == "setAttributes") {
    SetAttributes(view["attributes"], op);
  } else {
    result = kind == "beginRefresh" ? BeginRefresh(view, op, index) : GoOn(view, op);
  }
  if (level < 4 || kind == "createMv") return result;
  if (const auto change = ImpliedChange(before, views_.value(name, Json()), op))
    BaseChange(views_, *change, index);
  return result;
}

Json ModelViews::Dump(int level) const {
  Json dump = views_;
  for (Json& view : dump) {
    view["state"] = view["detail"].is_null() ? "normal" : "schemaChange";
    for (Json& partition : view["partitions"]) {
      partition["dirty"] = Dirty(partition);
      if (!Dirty(partition)) partition["cause"] = nullptr;
    }
    Json& refresh = view["refresh"];
    if (refresh.is_null()) continue;
    const NameSet requested = SetOf(refresh, "requested");
    refresh["pending"] = refresh["requested"] = Json::array();
    for (const auto& entry : refresh["captured"].items()) {
      refresh["pending"].push_back(entry.key());
      if (requested.contains(entry.key())) refresh["requested"].push_back(entry.key());
    }
  }
  MarkUsable(dump, level);
  return dump;
}

}  // namespace epochal::test
