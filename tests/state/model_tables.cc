#include <absl/strings/ascii.h>

#include "tests/state/model.h"
#include "tools/input/spelling.h"
#include "tools/must.h"

namespace epochal::test {
namespace {

using Partition = ModelTables::Partition;
using Row = ModelTables::Row;
using Segment = ModelTables::Segment;
using Table = ModelTables::Table;

// Below, `config` is the table's, with the store's level added.

bool OrderSensitive(const Json& config) {
  return config["upsert"] == "partial" || config["dropOutOfOrder"];
}
bool KeepsPrevious(const Json& config) { return OrderSensitive(config) || config["rewindable"]; }

bool IsLoading(const Partition& partition) {
  return std::any_of(partition.segments.begin(), partition.segments.end(),
                     [](const auto& entry) { return entry.second.state == "loading"; });
}

std::string KeyOf(const Json& record) {
  if (record.contains("keyHex")) return Must(input::ParseHex(record["keyHex"].get<std::string>()));
  return record["key"].is_string() ? record["key"].get<std::string>() : record["key"].dump();
}

Json Typed(const Json& value, const Json& config) {
  const std::string type = config["comparisonType"];
  Demand(value.is_string() == (type == "string"), "invalid");
  Demand(type != "long" || value.is_number_integer(), "invalid");
  if (type == "double") return value.get<double>() + 0.0;  // Which turns -0 into 0.
  return type == "long" ? Json(value.get<int64_t>()) : value;
}

Row RowOf(Partition& partition, const std::string& name, const Json& record) {
  const uint64_t next = partition.segments[name].docs;
  Row row{name, record.value("doc", next), record["value"], record.value("delete", false)};
  Demand(row.doc >= next, "invalid");
  if (row.value.is_number()) partition.watermark = std::max(partition.watermark, row.value);
  return row;
}

Json AddRecords(Partition& partition, const Json& config, const Json& op) {
  Segment& segment = partition.segments[op["segment"]];
  Demand(segment.state == "consuming", "refused");
  Demand(op.value("fromOffset", segment.offset) >= segment.offset, "stale");
  Demand(op.value("endOffset", UINT64_MAX) > segment.offset, "stale");
  Demand(op.value("fromOffset", segment.offset) == segment.offset, "refused");
  segment.offset = op.value("endOffset", segment.offset + op["records"].size());
  uint64_t lost = 0;
  for (const Json& record : op["records"]) {
    const Row row = RowOf(partition, op["segment"], record);
    Row& held = partition.keys.emplace(KeyOf(record), row).first->second;
    const Segment& holder = partition.segments[held.segment];
    if (OrderSensitive(config) && holder.next == "download") ++partition.inconsistent;
    const bool wins = row.value >= held.value;
    if (wins && KeepsPrevious(config) && !holder.is_mutable())
      partition.previous[KeyOf(record)] = held;
    if (wins || !config["dropOutOfOrder"]) ++segment.docs;
    if (wins) held = row;
    lost += wins ? 0 : 1;
  }
  partition.out_of_order += lost;
  return {{"outOfOrder", lost}};
}

// Takes the keys out of a copy, and adds to the counts in `result`.
void Evict(Partition& partition, const std::string& name, bool revert, Json& result) {
  for (const auto before = partition.keys; const auto& [key, row] : before) {
    if (row.segment != name) continue;
    partition.keys.erase(key);
    const auto previous = partition.previous.extract(key);
    if (previous && revert) partition.keys[key] = previous.mapped();
    Json& count = result[previous && revert ? "reverted" : "removed"];
    count = count.get<int>() + 1;
  }
}

void Release(Partition& partition, const Json& config, const std::string& name, Json& result) {
  if (!partition.segments.contains(name)) return;
  if (result.empty()) result = {{"removed", 0}, {"reverted", 0}};
  const bool revert = config["level"] >= 4 ? config["consistency"] != "unsafe"
                                           : config["consistency"] == "protected";
  const size_t before = partition.previous.size();
  Evict(partition, name, revert, result);
  if (revert || OrderSensitive(config)) {
    (revert ? partition.reverted : partition.inconsistent) += before - partition.previous.size();
  }
  std::erase_if(partition.previous,
                [&](const auto& entry) { return entry.second.segment == name; });
  partition.segments.erase(name);
}

Json LoadPart(Partition& partition, const Json& config, const Json& op) {
  const std::string name = op["segment"];
  Segment& segment = partition.segments[name];
  for (const Json& record : op["records"]) {
    const std::string key = KeyOf(record);
    const Row row = RowOf(partition, name, record);
    segment.docs = row.doc + 1;
    if (config["level"] >= 4 && row.value.is_number())
      partition.sealed_watermark = std::max(partition.sealed_watermark, row.value);
    Row& held = partition.keys.emplace(key, row).first->second;
    const Segment& holder = partition.segments[held.segment];
    const std::string other =
        held.segment.substr(held.segment[0] == ModelTables::kOutgoing ? 1 : 0);
    const bool wins_tie =
        other == name ||
        (op.contains("yieldsTo")
             ? std::count(op["yieldsTo"].begin(), op["yieldsTo"].end(), other) == 0
             : std::tie(segment.sequence, name) > std::tie(holder.sequence, other));
    if (row.value > held.value || (row.value == held.value && wins_tie)) {
      held = row;
      partition.previous.erase(key);
    } else if (KeepsPrevious(config) && holder.is_mutable()) {
      Row& previous = partition.previous.emplace(key, row).first->second;
      if (previous.value <= row.value) previous = row;
    }
  }
  Json result = Json::object();
  if (op.value("more", false)) return result;
  segment.state = "sealed";
  const auto old = partition.segments.find(ModelTables::kOutgoing + name);
  const bool consumed = old != partition.segments.end() && old->second.is_mutable();
  const Json end = op.value("endOffset", consumed ? Json(old->second.offset) : Json());
  if (config["level"] >= 4) partition.sealed_offset = std::max(partition.sealed_offset, end);
  Release(partition, config, ModelTables::kOutgoing + name, result);
  return result;
}

void NewSegment(Partition& partition, const Json& config, const Json& op) {
  const bool consuming = op["op"] == "startConsuming";
  Demand(!partition.segments.contains(op["segment"]), "exists");
  uint64_t next = 0;
  for (const auto& [name, other] : partition.segments) {
    const std::string only =
        other.next == "build" ? "allowDuringBuildOnly" : "allowDuringDownloadOnly";
    Demand(other.state != (consuming ? "consuming" : "loading"), "refused");
    Demand(!consuming || other.state != "committing" || config["parallel"] == "allowAlways" ||
               config["parallel"] == only,
           "refused");
    next = std::max(next, other.sequence + 1);
  }
  const uint64_t offset = op.value("startOffset", 0);
  partition.segments[op["segment"]] = {consuming ? "consuming" : "loading",
                                       op.value("sequence", next), 0, offset, offset};
  partition.segments[op["segment"]].attributes = op.value("attributes", Json::object());
  if (!consuming) LoadPart(partition, config, op);
}

Json Replace(Partition& partition, const Json& config, const Json& op) {
  Demand(!IsLoading(partition), "refused");
  const std::string name = op["segment"];
  const std::string outgoing = ModelTables::kOutgoing + name;
  Segment& old = partition.segments[outgoing] = partition.segments[name];
  partition.segments[name] = {"loading", old.sequence};
  partition.segments[name].attributes = op.value("attributes", Json::object());
  for (Row& row : old.expired) row.segment = outgoing;
  for (auto* rows : {&partition.keys, &partition.previous}) {
    for (auto& [key, row] : *rows) {
      if (row.segment == name) row.segment = outgoing;
    }
  }
  return LoadPart(partition, config, op);
}

Json OnSegment(Partition& partition, const Json& config, const Json& op) {
  const std::string name = op["segment"];
  Demand(partition.segments.contains(name), "notFound");
  Segment& segment = partition.segments[name];
  if (op["op"] == "addRecords") return AddRecords(partition, config, op);
  if (op["op"] == "replaceSegment") return Replace(partition, config, op);
  if (op["op"] == "continueSegment") {
    Demand(segment.state == "loading", "refused");
    Demand(op["records"].empty() || op["records"][0].value("doc", segment.docs) >= segment.docs,
           "stale");
    return LoadPart(partition, config, op);
  }
  Json result = Json::object();
  if (op["op"] == "stopConsuming") {
    const bool restricted = OrderSensitive(config) && config["consistency"] == "restricted" &&
                            config["replication"] > 1;
    Demand(segment.state == "consuming" && !(restricted && op.value("forced", false)), "refused");
    segment.state = "committing";
    segment.next = op.value("next", "build");
  } else if (op["op"] == "setAttributes") {
    SetAttributes(segment.attributes, op);
  } else {
    Release(partition, config, name, result);
    Release(partition, config, ModelTables::kOutgoing + name, result);
  }
  return result;
}

Json Rewind(Partition& partition, const Json& config) {
  Demand(KeepsPrevious(config), "refused");
  Json result = {{"removed", 0}, {"reverted", 0}};
  for (auto& [name, segment] : partition.segments) {
    if (!segment.is_mutable()) continue;
    Evict(partition, name, /*revert=*/true, result);
    segment.docs = 0;
    segment.offset = segment.start_offset;
    segment.expired.clear();
  }
  if (config["level"] >= 4) partition.watermark = partition.sealed_watermark;
  return result;
}

Json Sweep(Partition& partition, const Json& config) {
  const auto below = [&](const Json& value, uint64_t ttl) {
    if (ttl == 0 || partition.watermark.is_null()) return false;
    if (value.is_number_float())
      return value < partition.watermark.get<double>() - static_cast<double>(ttl);
    return value.get<int64_t>() < __int128_t{partition.watermark.get<int64_t>()} - ttl;
  };
  const size_t removed = std::erase_if(partition.keys, [&](const auto& entry) {
    const Row& row = entry.second;
    const bool expired = below(row.value, config["metadataTtl"]);
    if (expired) partition.segments[row.segment].expired.push_back(row);
    if (!expired && !(row.deleted && below(row.value, config["deletedKeysTtl"]))) return false;
    partition.previous.erase(entry.first);
    return true;
  });
  return {{"removed", removed}};
}

Json OnPartition(Table& table, const Json& config, const Json& op, uint64_t index) {
  Demand(table.partitions.contains(op.value("partition", 0)), "notFound");
  Partition& partition = table.partitions[op.value("partition", 0)];
  if (op.contains("segment")) return OnSegment(partition, config, op);
  if (op["op"] == "rewind") return Rewind(partition, config);
  if (op["op"] == "dropPartition") {
    table.partitions.erase(op.value("partition", 0));
    return Json::object();
  }
  if (op["op"] == "sweepKeys") {
    const Json given = op.contains("watermark") ? Typed(op["watermark"], config) : Json();
    if (config["level"] >= 4 && IsLoading(partition)) return {{"removed", 0}, {"loading", true}};
    if (!given.is_null()) partition.watermark = given;
    if (!given.is_null() && config["level"] >= 4) partition.sealed_watermark = given;
    return Sweep(partition, config);
  }
  Demand(table.config["snapshotMetadata"], "refused");
  partition.reports.push_back(ModelTables::Report(partition, index));
  if (partition.reports.size() > 8) partition.reports.erase(0);
  return {{"snapshot", partition.reports.back()}};
}

void Configure(Json& config, const Json& op) {
  for (const auto& member : config.items()) member.value() = op.value(member.key(), member.value());
  Demand(config["comparisonType"] != "string" ||
             (config["metadataTtl"] == 0 && config["deletedKeysTtl"] == 0),
         "invalid");
}

void Confirm(Table& table, const Json& op) {
  Demand(table.health == "rebuilding", "refused");
  Json digests = op.value("digests", Json::object());
  for (const auto& [number, partition] : table.partitions) {
    Demand(!IsLoading(partition), "refused");
    const std::string given = absl::AsciiStrToLower(digests.value(std::to_string(number), ""));
    Demand(op.contains("force") || ModelTables::Digest(partition)["total"] == given, "refused");
    digests.erase(std::to_string(number));
  }
  for (const Json& total : digests) Demand(total == "0000000000000000", "refused");
  table.health = "healthy";
  table.failed_segment = nullptr;
}

}  // namespace

Json ModelTables::LifecycleDefaults() {
  return Json::parse(R"({"upsert":"full","dropOutOfOrder":false,"rewindable":false,
      "consistency":"restricted","replication":1,"parallel":"allowAlways","metadataTtl":0,
      "deletedKeysTtl":0})");
}

Json ModelTables::Apply(const Json& given, uint64_t index, int level) {
  Json op = given;
  const std::string kind = op["op"];
  Demand(tables_.contains(op["table"]) != (kind == "createTable"),
         kind == "createTable" ? "exists" : "notFound");
  Table& table = tables_[op["table"]];
  for (Json& record : op["records"]) record["value"] = Typed(record["value"], table.config);
  Json config = table.config;
  config["level"] = level;
  if (kind == "createTable") {
    table.config = LifecycleDefaults();
    table.config.update({{"comparisonType", "long"}, {"snapshotMetadata", true}});
    Configure(table.config, op);
    if (OrderSensitive(table.config))
      table.config["parallel"] = op.value("parallel", "disallowAlways");
  } else if (kind == "alterTable") {
    Configure(table.config, op);
  } else if (kind == "dropTable") {
    tables_.erase(op["table"]);
  } else if (kind == "offloadFailure") {
    if (table.health == "healthy") table.failed_segment = op["segment"];
    table.health = "failed";
  } else if (kind == "rebuildTable") {
    Demand(std::exchange(table.health, "rebuilding") != "healthy", "refused");
    for (auto& [number, partition] : table.partitions)
      partition.reports = std::exchange(partition, {}).reports;
  } else if (kind == "confirmRebuild") {
    Confirm(table, op);
  } else if (kind == "startConsuming" || kind == "addSegment") {
    Demand(kind == "addSegment" || table.health == "healthy", "tableFailed");
    NewSegment(table.partitions[op.value("partition", 0)], config, op);
  } else if (kind == "setAttributes" && !op.contains("segment")) {
    SetAttributes(table.attributes, op);
  } else {
    return OnPartition(table, config, op, index);
  }
  return Json::object();
}

}  // namespace epochal::test
