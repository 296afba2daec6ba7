// The handles for epochal/admission.h.
#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "base/text.h"
#include "epochal/roaring.h"
#include "replay/engine/engine_ref.h"
#include "replay/internals.h"
#include "tools/bindings/c/handle.h"
#include "tools/json/write/doc_ranges.h"
#include "tools/json/write/state_writer.h"

namespace epochal::c {
namespace {

class PermitHandle : public epochal_handle {
 public:
  PermitHandle(ConsumerPermit permit, const Store& store)
      : permit_(std::move(permit)), engine_(replay::Internals::EngineOf(store)) {}

  absl::StatusOr<protocol::Answer> Answer(Call& call) override {
    if (call.envelope.verb != "do") return epochal_handle::Answer(call);
    const protocol::Request request = call.request();
    if (request.name != "offloadFailed")
      return request.Unknown(std::array<std::string_view, 1>{"offloadFailed"});
    std::string segment;
    std::optional<std::string> error;
    RETURN_IF_ERROR(request.Read({{"segment", &segment, kRequired}, {"error", &error}}));
    permit_.OffloadAndRelease(segment, FailedOffload(error)).IgnoreError();
    // A store that has stopped has not recorded it.
    ASSIGN_OR_RETURN(const uint64_t index,
                     engine_.With([](replay::Engine& engine) { return engine.Index(); }));
    return Done(index);
  }

 private:
  ConsumerPermit permit_;
  const replay::EngineRef engine_;
};

class QueryHandle : public epochal_handle {
 public:
  QueryHandle(Query query, const Names& tables) : query_(std::move(query)) {
    for (const std::string& table : tables) segments_[table] = query_.Segments(table);
  }

  absl::StatusOr<protocol::Answer> Answer(Call& call) override {
    if (call.envelope.verb != "read") return epochal_handle::Answer(call);
    const protocol::Request request = call.request();
    if (request.name == "segments") return ReadSegments(request);
    if (request.name == "docs") return ReadDocs(call);
    return request.Unknown(std::array<std::string_view, 2>{"segments", "docs"});
  }

 private:
  absl::StatusOr<const std::vector<QuerySegment>*> SegmentsOf(const std::string& table) const {
    const auto found = segments_.find(table);
    if (found != segments_.end()) return &found->second;
    return Fail(Error::kNotFound, "the query was not admitted on table {}", Quote(table));
  }

  absl::StatusOr<protocol::Answer> ReadSegments(const protocol::Request& request) const {
    std::string table;
    RETURN_IF_ERROR(request.Read({{"table", &table, kRequired}}));
    ASSIGN_OR_RETURN(const std::vector<QuerySegment>* segments, SegmentsOf(table));
    return protocol::MakeAnswer([&](json::Writer& out) {
      out.Name("segments").Array([&] {
        for (const QuerySegment& segment : *segments) {
          out.Object([&] {
            out.Name("partition").Number(segment.partition());
            out.Name("segment").Text(segment.name());
            out.Name("outgoing").Bool(segment.outgoing());
            json::WriteSegment(segment.info(), out);
          });
        }
      });
      return query_.index();
    });
  }

  absl::StatusOr<protocol::Answer> ReadDocs(Call& call) const {
    std::string table;
    uint32_t partition = 0;
    std::string name;
    bool outgoing = false;
    RETURN_IF_ERROR(call.request().Read({{"table", &table, kRequired},
                                         {"partition", &partition},
                                         {"segment", &name, kRequired},
                                         {"outgoing", &outgoing}}));
    ASSIGN_OR_RETURN(const std::vector<QuerySegment>* segments, SegmentsOf(table));
    using Place = std::tuple<uint32_t, std::string_view, bool>;
    const auto place_of = [](const QuerySegment& segment) {
      return Place(segment.partition(), segment.name(), !segment.outgoing());
    };
    const Place wanted(partition, name, !outgoing);
    const auto found = std::ranges::lower_bound(*segments, wanted, {}, place_of);
    if (found == segments->end() || place_of(*found) != wanted) {
      return Fail(Error::kNotFound, "the query has no {}segment {} in partition {}",
                  outgoing ? "outgoing " : "", Quote(name), partition);
    }
    return protocol::MakeAnswer([&](json::Writer& out) {
      if (call.is_packed()) {
        call.output.Set(ToRoaring(found->QueryableDocs()));
      } else {
        WriteRanges(json::DocRanges::Of(found->QueryableDocs()), out.Name("docs"));
      }
      return query_.index();
    });
  }

  const Query query_;
  std::map<std::string, std::vector<QuerySegment>> segments_;  // By table.
};

}  // namespace

absl::StatusOr<Taken> TakePermit(Store& store, const protocol::Request& request) {
  std::string table;
  uint32_t partition = 0;
  std::optional<uint64_t> timeout;
  RETURN_IF_ERROR(request.Read(
      {{"table", &table, kRequired}, {"partition", &partition}, {"timeoutMs", &timeout}}));
  ASSIGN_OR_RETURN(ConsumerPermit permit,
                   store.AdmitConsumer(table, partition, DeadlineAfter(timeout)));
  ASSIGN_OR_RETURN(const uint64_t index, store.GetIndex());
  return Taken{std::make_unique<PermitHandle>(std::move(permit), store), Done(index)};
}

absl::StatusOr<Taken> TakeQuery(Store& store, bool provisional, const protocol::Request& request) {
  std::optional<Names> tables;
  std::optional<uint64_t> timeout;
  RETURN_IF_ERROR(request.Read({{"tables", &tables, kRequired}, {"timeoutMs", &timeout}}));
  const Deadline deadline = DeadlineAfter(timeout);
  ASSIGN_OR_RETURN(const Query query, provisional
                                          ? store.provisional().AdmitQuery(*tables, deadline)
                                          : store.AdmitQuery(*tables, deadline));
  return Taken{std::make_unique<QueryHandle>(query, *tables), Done(query.index())};
}

absl::StatusOr<Taken> TakeUnpublished(Store& store, const protocol::Request& request) {
  using Holds = std::vector<std::shared_ptr<void>>;
  std::optional<Names> tables;
  RETURN_IF_ERROR(request.Read({{"tables", &tables, kRequired}}));
  ASSIGN_OR_RETURN(const uint64_t index, store.GetIndex());
  Holds holds;
  for (const std::string& table : *tables) {
    ASSIGN_OR_RETURN(holds.emplace_back(),
                     HoldBackTable(replay::Internals::AdmissionOf(store), table));
  }
  return Taken{std::make_unique<Holding<Holds>>(std::move(holds)), Done(index)};
}

}  // namespace epochal::c
