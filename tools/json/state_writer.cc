#include "tools/json/state_writer.h"

#include <absl/strings/escaping.h>

#include "state/upsert/key_order.h"
#include "tools/json/names.h"
#include "tools/json/view_writer.h"

namespace epochal::json {
namespace {

using state::Partition;

// An object with a member for each entry of a CowMap.
template <typename Map, typename Fill>
void WriteMap(const Map& map, Writer& out, const Fill& fill) {
  out.Object([&] {
    for (const auto& entry : map) {
      out.Name(fmt::format("{}", entry.first)).Object([&] { fill(entry.second); });
    }
  });
}

void WriteSegment(const state::Segment& segment, bool with_docs, Writer& out) {
  const SegmentInfo info = Describe(segment);
  out.Name("state").Text(NameOf(info.state));
  out.Name("sequence").Number(info.sequence);
  out.Name("docCount").Number(info.doc_count);
  if (info.state != SegmentState::kSealed) {
    out.Name("startOffset").Number(info.start_offset);
    out.Name("offset").Number(info.offset);
  }
  out.Name("validDocCount").Number(info.valid_doc_count);
  out.Name("queryableDocCount").Number(info.queryable_doc_count);
  if (!with_docs) return;
  out.Name("validDocs").Array([&] {
    segment.valid.ForEach([&](uint32_t doc) { out.Number(doc); });
  });
}

void WriteKey(const Partition& partition, state::Entry entry, Writer& out) {
  const state::Location location = entry.location();
  out.KeyMember(entry.key());
  out.Name("segment").Text(partition.segments[location.segment].name);
  out.Name("doc").Number(location.doc);
  out.Name("value").Comparison(schema::ValueOf(partition.type, location.value));
  out.Name("deleted").Bool(location.deleted);
}

void WritePartition(const Partition& partition, bool with_keys, Writer& out) {
  out.Name("keyCount").Number(partition.keys.size());
  out.Name("watermark");
  partition.watermark ? out.Comparison(schema::ValueOf(partition.type, {*partition.watermark, {}}))
                      : out.Null();
  out.Name("digest");
  partition.keeps_digest ? out.Hash(partition.digest->total()) : out.Null();
  out.Name("outOfOrder").Number(partition.out_of_order);
  out.Name("snapshots").Array([&] {
    for (const auto& report : partition.reports) WriteReport(*report, out);
  });
  WriteMap(partition.segments.by_name(), out.Name("segments"),
           [&](state::SegmentId id) { WriteSegment(partition.segments[id], with_keys, out); });
  if (!with_keys) return;
  out.Name("keys").Array([&] {
    state::ForEachInOrder(partition.keys, [&](state::Entry entry) {
      out.Object([&] { WriteKey(partition, entry, out); });
    });
  });
}

void WriteTable(const state::Table& table, bool with_keys, Writer& out) {
  out.Name("health").Text(NameOf(table.health));
  out.Name("failedSegment");
  table.failed_segment.empty() ? out.Null() : out.Text(table.failed_segment);
  out.Name("config").Object([&] {
    out.Name("comparisonType").Text(NameOf(table.type));
    out.Name("snapshotMetadata").Bool(table.snapshot_metadata);
  });
  WriteMap(table.partitions, out.Name("partitions"),
           [&](const auto& partition) { WritePartition(*partition, with_keys, out); });
}

void WriteDigest(const KeyDigest& digest, Writer& out) {
  std::string bytes;
  for (const uint64_t bucket : digest.buckets) {
    for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(bucket >> shift);
  }
  out.Name("algorithm").Text("xor-xxh64-256-v1");
  out.Name("stable").Bool(true);
  out.Name("total").Hash(digest.total());
  out.Name("buckets").Text(absl::Base64Escape(bytes));
  out.Name("entries").Number(digest.entries);
}

}  // namespace

void WriteState(const state::State& state, uint64_t state_hash, bool with_keys, Writer& out) {
  out.Line([&] {
    out.Name("index").Number(state.index);
    out.Name("level").Number(state.level);
    out.Name("stateHash").Hash(state_hash);
    WriteMap(state.views, out.Name("mvs"), [&](const auto& view) { WriteView(*view, out); });
    WriteMap(state.tables, out.Name("tables"),
             [&](const auto& table) { WriteTable(*table, with_keys, out); });
  });
}

void WriteReport(const Report& report, Writer& out) {
  out.Object([&] {
    out.Name("version").Number(1);
    out.Name("index").Number(report.index);
    if (report.consuming) {
      out.Name("consumingSegment").Text(report.consuming->segment);
      out.Name("startOffset").Number(report.consuming->start_offset);
      out.Name("offset").Number(report.consuming->offset);
    } else {
      for (const char* name : {"consumingSegment", "startOffset", "offset"}) out.Name(name).Null();
    }
    out.Name("keyDigest").Object([&] { WriteDigest(report.digest, out); });
    out.Name("segments").Object([&] {
      for (const Report::Segment& segment : report.segments) {
        out.Name(segment.name).Object([&] {
          out.Name("validDocCount").Number(segment.valid_doc_count);
          out.Name("fingerprint").Hash(segment.fingerprint);
        });
      }
    });
  });
}

}  // namespace epochal::json
