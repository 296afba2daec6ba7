// What the model's tables look like from outside.
#include <array>
#include <bit>
#include <set>

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <xxhash.h>

#include "tests/state/model.h"
#include "tools/input/spelling.h"
#include "tools/must.h"

namespace epochal::test {
namespace {

using Partition = ModelTables::Partition;
using Row = ModelTables::Row;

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

std::vector<uint32_t> Docs(const Partition& partition, const std::string& segment,
                           bool tombstones) {
  std::vector<Row> rows = partition.segments.at(segment).expired;
  for (const auto& [key, row] : partition.keys) rows.push_back(row);
  std::set<uint32_t> docs;
  for (const Row& row : rows) {
    if (row.segment == segment && (tombstones || !row.deleted)) docs.insert(row.doc);
  }
  return {docs.begin(), docs.end()};
}

Json DumpRow(const Row& row) {
  const bool outgoing = row.segment[0] == ModelTables::kOutgoing;
  Json dump = {{"segment", row.segment.substr(outgoing ? 1 : 0)},
               {"doc", row.doc},
               {"value", row.value},
               {"deleted", row.deleted}};
  if (outgoing) dump["outgoing"] = true;
  return dump;
}

Json DumpPartition(const Partition& partition, bool digest) {
  Json dump = {{"keyCount", partition.keys.size()},
               {"watermark", partition.watermark},
               {"sealedWatermark", partition.sealed_watermark},
               {"sealedOffset", partition.sealed_offset},
               {"digest", digest ? ModelTables::Digest(partition)["total"] : Json()},
               {"outOfOrder", partition.out_of_order},
               {"reverted", partition.reverted},
               {"inconsistent", partition.inconsistent},
               {"snapshots", partition.reports},
               {"segments", Json::object()},
               {"keys", Json::array()}};
  for (const auto& [name, segment] : partition.segments) {
    Json& out = name[0] == ModelTables::kOutgoing ? dump["segments"][name.substr(1)]["outgoing"]
                                                  : dump["segments"][name];
    out = {{"state", segment.state},
           {"sequence", segment.sequence},
           {"docCount", segment.docs},
           {"attributes", segment.attributes},
           {"validDocs", Docs(partition, name, true)},
           {"validDocCount", Docs(partition, name, true).size()},
           {"queryableDocCount", Docs(partition, name, false).size()}};
    if (segment.is_mutable())
      out.update({{"startOffset", segment.start_offset}, {"offset", segment.offset}});
    if (segment.state == "committing") out["next"] = segment.next;
  }
  for (const auto& [key, row] : partition.keys) {
    const bool text = !key.starts_with('\xff');  // The generator makes no other bad UTF-8.
    Json& out = dump["keys"].emplace_back(DumpRow(row));
    out[text ? "key" : "keyHex"] = text ? key : absl::BytesToHexString(key);
    if (partition.previous.contains(key)) out["previous"] = DumpRow(partition.previous.at(key));
  }
  return dump;
}

}  // namespace

Json ModelTables::Digest(const Partition& partition) {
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
          {"buckets", absl::Base64Escape(Must(input::ParseHex(hex)))},
          {"entries", entries}};
}

Json ModelTables::Report(const Partition& partition, uint64_t index) {
  Json report = {{"version", 1},
                 {"index", index},
                 {"consumingSegment", nullptr},
                 {"startOffset", nullptr},
                 {"offset", nullptr},
                 {"keyDigest", Digest(partition)},
                 {"segments", Json::object()}};
  for (const auto& [name, segment] : partition.segments) {
    if (name[0] == kOutgoing) continue;
    const std::vector<uint32_t> docs = Docs(partition, name, true);
    if (segment.state == "loading") {
      report["keyDigest"].update({{"stable", false}, {"total", nullptr}, {"buckets", nullptr}});
    } else if (segment.state == "committing") {
      report["committing"][name] = segment.offset;
    } else if (segment.state == "consuming") {
      report.update({{"consumingSegment", name},
                     {"startOffset", segment.start_offset},
                     {"offset", segment.offset}});
    } else {
      report["segments"][name] = {{"validDocCount", docs.size()},
                                  {"fingerprint", Hex(XXH64(docs.data(), docs.size() * 4, 0))}};
    }
  }
  return report;
}

Json ModelTables::Dump() const {
  Json dump = Json::object();
  for (const auto& [name, table] : tables_) {
    dump[name] = {{"health", table.health},
                  {"failedSegment", table.failed_segment},
                  {"config", table.config},
                  {"attributes", table.attributes},
                  {"partitions", Json::object()}};
    for (const auto& [number, partition] : table.partitions) {
      dump[name]["partitions"][std::to_string(number)] =
          DumpPartition(partition, table.config["snapshotMetadata"]);
    }
  }
  return dump;
}

}  // namespace epochal::test
