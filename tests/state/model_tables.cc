#include <array>
#include <bit>
#include <set>

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <xxhash.h>

#include "tests/state/model.h"

namespace epochal::test {
namespace {

using Partition = ModelTables::Partition;
using Row = ModelTables::Row;
using Segment = ModelTables::Segment;
using Table = ModelTables::Table;

std::string Hex(uint64_t word) { return fmt::format("{:016x}", word); }

uint64_t ValueHash(const Json& value, uint64_t key_hash) {
  if (value.is_string()) {
    const std::string text = value;
    return XXH64(text.data(), text.size(), key_hash ^ 3);
  }
  const bool real = value.is_number_float();
  const uint64_t bits = real ? std::bit_cast<uint64_t>(value.get<double>()) : value.get<uint64_t>();
  return XXH64(&bits, sizeof(bits), key_hash ^ (real ? 2 : 1));
}

Json Digest(const Partition& partition) {
  std::array<uint64_t, 256> buckets{};
  uint64_t entries = 0;
  for (const auto& [key, row] : partition.keys) {
    if (row.deleted) continue;
    const uint64_t k = XXH64(key.data(), key.size(), 0);
    uint64_t v = ValueHash(row.value, k);
    v = (v ^ v >> 30) * 0xBF58476D1CE4E5B9;
    v = (v ^ v >> 27) * 0x94D049BB133111EB;
    buckets[k >> 56] ^= v ^ v >> 31;
    ++entries;
  }
  uint64_t total = 0;
  std::string hex;
  for (const uint64_t bucket : buckets) {
    total ^= bucket;
    hex += Hex(bucket);
  }
  return {{"algorithm", "xor-xxh64-256-v1"},
          {"stable", true},
          {"total", Hex(total)},
          {"buckets", absl::Base64Escape(absl::HexStringToBytes(hex))},
          {"entries", entries}};
}

std::vector<uint32_t> Docs(const Partition& partition, const std::string& segment,
                           bool tombstones) {
  std::set<uint32_t> docs;
  for (const auto& [key, row] : partition.keys) {
    if (row.segment == segment && (tombstones || !row.deleted)) docs.insert(row.doc);
  }
  return {docs.begin(), docs.end()};
}

Json TakeSnapshot(Partition& partition, uint64_t index) {
  Json report = {{"version", 1},
                 {"index", index},
                 {"consumingSegment", nullptr},
                 {"startOffset", nullptr},
                 {"offset", nullptr},
                 {"keyDigest", Digest(partition)},
                 {"segments", Json::object()}};
  for (const auto& [name, segment] : partition.segments) {
    const std::vector<uint32_t> docs = Docs(partition, name, true);
    if (segment.consuming) {
      report.update({{"consumingSegment", name},
                     {"startOffset", segment.start_offset},
                     {"offset", segment.offset}});
    } else {
      report["segments"][name] = {{"validDocCount", docs.size()},
                                  {"fingerprint", Hex(XXH64(docs.data(), docs.size() * 4, 0))}};
    }
  }
  partition.reports.push_back(report);
  if (partition.reports.size() > 8) partition.reports.erase(0);
  return {{"snapshot", report}};
}

std::string KeyOf(const Json& record) {
  if (record.contains("keyHex")) return absl::HexStringToBytes(record["keyHex"].get<std::string>());
  return record["key"].is_string() ? record["key"].get<std::string>() : record["key"].dump();
}

Json TypedRecords(const Json& op, const std::string& type) {
  Json records = op.value("records", Json::array());
  for (Json& record : records) {
    Json& value = record["value"];
    Demand(value.is_string() == (type == "string"), "invalid");
    Demand(type != "long" || value.is_number_integer(), "invalid");
    if (type == "double") value = value.get<double>() + 0.0;  // Which turns -0 into 0.
    if (type == "long") value = value.get<int64_t>();
  }
  return records;
}

// Returns how many lost.
uint64_t Offer(Partition& partition, const std::string& name, const Json& records) {
  Segment& segment = partition.segments[name];
  uint64_t lost = 0;
  for (const Json& record : records) {
    const Row row{name, record.value("doc", segment.docs), record["value"],
                  record.value("delete", false)};
    segment.docs = row.doc + 1;
    if (row.value.is_number()) partition.watermark = std::max(partition.watermark, row.value);
    Row& held = partition.keys.emplace(KeyOf(record), row).first->second;
    const bool wins_tie = segment.consuming || held.segment == name ||
                          std::tie(segment.sequence, name) >
                              std::tie(partition.segments[held.segment].sequence, held.segment);
    if (row.value > held.value || (row.value == held.value && wins_tie)) {
      held = row;
    } else {
      ++lost;
    }
  }
  return lost;
}

void NewSegment(Partition& partition, const Json& op, const Json& records) {
  const bool consuming = op["op"] == "startConsuming";
  Demand(!partition.segments.contains(op["segment"]), "exists");
  uint64_t next = 0;
  for (const auto& [name, other] : partition.segments) {
    Demand(!consuming || !other.consuming, "refused");
    next = std::max(next, other.sequence + 1);
  }
  const uint64_t offset = op.value("startOffset", 0);
  partition.segments[op["segment"]] = {consuming, op.value("sequence", next), 0, offset, offset};
  Offer(partition, op["segment"], records);
}

Json AddRecords(Partition& partition, const Json& op, const Json& records) {
  Segment& segment = partition.segments[op["segment"]];
  Demand(segment.consuming, "refused");
  Demand(op.value("fromOffset", segment.offset) >= segment.offset, "stale");
  Demand(op.value("endOffset", UINT64_MAX) > segment.offset, "stale");
  Demand(op.value("fromOffset", segment.offset) == segment.offset, "refused");
  segment.offset = op.value("endOffset", segment.offset + records.size());
  const uint64_t lost = Offer(partition, op["segment"], records);
  partition.out_of_order += lost;
  return {{"outOfOrder", lost}};
}

Json ReplaceOrRemove(Partition& partition, const Json& op, const Json& records) {
  const std::string name = op["segment"];
  for (auto& [key, row] : partition.keys) row.outgoing = row.segment == name;
  partition.segments[name] = {.sequence = partition.segments[name].sequence};
  Offer(partition, name, records);
  if (op["op"] == "removeSegment") partition.segments.erase(name);
  const auto outgoing = [](const auto& entry) { return entry.second.outgoing; };
  return {{"removed", std::erase_if(partition.keys, outgoing)}, {"reverted", 0}};
}

Json DumpPartition(const Partition& partition, bool digest) {
  Json dump = {{"keyCount", partition.keys.size()},
               {"watermark", partition.watermark},
               {"digest", digest ? Digest(partition)["total"] : Json()},
               {"outOfOrder", partition.out_of_order},
               {"snapshots", partition.reports},
               {"segments", Json::object()},
               {"keys", Json::array()}};
  for (const auto& [name, segment] : partition.segments) {
    Json& out = dump["segments"][name];
    out = {{"state", segment.consuming ? "consuming" : "sealed"},
           {"sequence", segment.sequence},
           {"docCount", segment.docs},
           {"validDocs", Docs(partition, name, true)},
           {"validDocCount", Docs(partition, name, true).size()},
           {"queryableDocCount", Docs(partition, name, false).size()}};
    if (segment.consuming)
      out.update({{"startOffset", segment.start_offset}, {"offset", segment.offset}});
  }
  for (const auto& [key, row] : partition.keys) {
    const bool text = !key.starts_with('\xff');  // The generator makes no other bad UTF-8.
    dump["keys"].push_back({{text ? "key" : "keyHex", text ? key : absl::BytesToHexString(key)},
                            {"segment", row.segment},
                            {"doc", row.doc},
                            {"value", row.value},
                            {"deleted", row.deleted}});
  }
  return dump;
}

}  // namespace

Json ModelTables::Apply(const Json& op, uint64_t index) {
  const std::string kind = op["op"];
  const uint64_t number = op.value("partition", 0);
  Demand(tables_.contains(op["table"]) != (kind == "createTable"),
         kind == "createTable" ? "exists" : "notFound");
  Table& table = tables_[op["table"]];
  const Json records = TypedRecords(op, table.type);
  if (kind == "createTable") {
    table = {op.value("comparisonType", "long"), op.value("snapshotMetadata", true), nullptr, {}};
  } else if (kind == "dropTable") {
    tables_.erase(op["table"]);
  } else if (kind == "offloadFailure") {
    if (table.failed_segment.is_null()) table.failed_segment = op["segment"];
  } else if (kind == "startConsuming" || kind == "addSegment") {
    Demand(kind == "addSegment" || table.failed_segment.is_null(), "tableFailed");
    NewSegment(table.partitions[number], op, records);
  } else {
    Demand(table.partitions.contains(number), "notFound");
    Partition& partition = table.partitions[number];
    if (kind == "takeSnapshot") {
      Demand(table.digest, "refused");
      return TakeSnapshot(partition, index);
    }
    Demand(partition.segments.contains(op["segment"]), "notFound");
    return (kind == "addRecords" ? AddRecords : ReplaceOrRemove)(partition, op, records);
  }
  return Json::object();
}

Json ModelTables::Dump() const {
  Json dump = Json::object();
  for (const auto& [name, table] : tables_) {
    dump[name] = {{"health", table.failed_segment.is_null() ? "healthy" : "failed"},
                  {"failedSegment", table.failed_segment},
                  {"config", {{"comparisonType", table.type}, {"snapshotMetadata", table.digest}}},
                  {"partitions", Json::object()}};
    for (const auto& [number, partition] : table.partitions) {
      dump[name]["partitions"][std::to_string(number)] = DumpPartition(partition, table.digest);
    }
  }
  return dump;
}

}  // namespace epochal::test
