// An open store, and the same store without the waits for the disk.
#include <array>

#include "epochal/listener.h"
#include "replay/internals.h"
#include "tools/bindings/c/handle.h"
#include "tools/bindings/c/host.h"
#include "tools/protocol/commits.h"

namespace epochal::c {
namespace {

using protocol::Request;
using replay::Internals;

struct RowsHandle : Holding<RowWriter> {
  using Holding::Holding;
  RowWriter* rows() override { return &held; }
};

class StoreHandle : public epochal_handle {
 public:
  // The handle that is not provisional is the one that closes the store.
  StoreHandle(std::shared_ptr<Store> store, std::shared_ptr<Host> host, bool provisional)
      : store_(std::move(store)),
        engine_(*Internals::EngineOf(*store_)),
        host_(std::move(host)),
        provisional_(provisional) {}

  ~StoreHandle() override {
    if (provisional_) return;
    engine_.CloseAndLog();
    host_->End();
  }

  uint64_t index() const {
    return engine_.IndexNow(provisional_ ? replay::Seen::kProvisional : replay::Seen::kDurable);
  }

  absl::StatusOr<protocol::Answer> Answer(Call& call) override {
    if (call.is_operation()) return Commit(call);
    const Request request = call.request();
    if (request.Is("read", "counters")) return ReadCounters(request);
    if (request.verb == "read") return AnswerRead({Internals::SourceOf(reads()), &engine_}, call);
    if (request.name == "checkpoint") return protocol::AnswerCheckpoint(engine_, request);
    if (request.name == "offloadFailed") return ReportOffload(request);
    if (request.name == "awaitDurable" || request.name == "whenDurable")
      return AwaitDurable(request);
    if (request.name == "whenUnreferenced") return WhenUnreferenced(request);
    if (request.name != "close") {
      return request.Unknown(std::array<std::string_view, 6>{"checkpoint", "offloadFailed",
                                                             "awaitDurable", "whenDurable",
                                                             "whenUnreferenced", "close"});
    }
    RETURN_IF_ERROR(request.Read({}));
    if (provisional_) return Fail(Error::kRefused, "close: send it to the store's own handle");
    RETURN_IF_ERROR(store_->Close());
    return Done(index());
  }

  absl::StatusOr<Taken> Take(Call& call) override {
    const protocol::Request request = call.request();
    if (request.name == "query") return TakeQuery(*store_, provisional_, request);
    if (request.name == "permit") return TakePermit(*store_, request);
    if (request.name == "unpublished") return TakeUnpublished(*store_, request);
    if (request.name == "baseChange") return TakeBaseChange(*store_, call);
    if (request.name == "refresh") return TakeRefresh(*store_, host_, call);
    if (request.name == "rows") return TakeRows(request);
    if (request.name == "listener") return TakeListener(request);
    if (request.name != "snapshot" && request.name != "provisional") {
      return request.Unknown(
          std::array<std::string_view, 9>{"query", "permit", "unpublished", "baseChange", "refresh",
                                          "rows", "listener", "snapshot", "provisional"});
    }
    RETURN_IF_ERROR(request.Read({}));
    RETURN_IF_ERROR(engine_.stop().status());
    if (request.name == "provisional")
      return Taken{std::make_unique<StoreHandle>(store_, host_, true), Done(index())};
    ASSIGN_OR_RETURN(Snapshot snapshot, reads().GetSnapshot());
    return SnapshotHandleOf(std::move(snapshot));
  }

 private:
  const Reads& reads() const {
    if (provisional_) return store_->provisional();
    return *store_;
  }

  absl::StatusOr<protocol::Answer> Commit(Call& call) {
    json::Envelope& asked = call.envelope;
    const bool pack_outcomes = call.is_packed() && std::exchange(asked.outcomes, false);
    replay::Pending pending = protocol::PrepareCommit(engine_, std::move(call.operation), asked);
    if (pack_outcomes) pending.prepared.outcomes = &call.output;
    replay::CommitPipeline& pipeline = engine_.pipeline();
    const CommitOptions options{.if_index = asked.if_index};
    const absl::StatusOr<Result> result =
        provisional_ ? pipeline.CommitPreparedProvisionally(std::move(pending), options)
                     : pipeline.CommitPrepared(std::move(pending), options);
    RETURN_IF_ERROR(result.status());
    call.applied = true;
    if (!call.is_packed()) return protocol::AnswerCommit(result, {asked.outcomes, asked.changes});
    if (asked.changes) call.changed_docs.AddChanges(*result);
    return protocol::AnswerCommit(result, {});
  }

  absl::StatusOr<protocol::Answer> ReadCounters(const Request& request) const {
    RETURN_IF_ERROR(request.Read({}));
    const Counters counters = store_->GetCounters();
    return protocol::MakeAnswer([&](json::Writer& out) {
      out.Name("counters").Object([&] {
        out.Name("inconsistent").Number(counters.inconsistent);
        out.Name("reverted").Number(counters.reverted);
        out.Name("offloadFailures").Number(counters.offload_failures);
      });
      return index();
    });
  }

  absl::StatusOr<protocol::Answer> ReportOffload(const Request& request) {
    OffloadFailure op;
    std::optional<std::string> error;
    RETURN_IF_ERROR(request.Read({{"table", &op.table, kRequired},
                                  {"partition", &op.partition},
                                  {"segment", &op.segment, kRequired},
                                  {"error", &error}}));
    // Any other failure must not keep the table open.
    if (const absl::Status known = store_->GetTable(op.table).status(); absl::IsNotFound(known))
      return known;
    store_->RunOffload(op.table, op.partition, op.segment, FailedOffload(error)).IgnoreError();
    RETURN_IF_ERROR(engine_.stop().status());
    return Done(index());
  }

  // Whether an event about this index could ever come.
  absl::Status CheckCanTell(uint64_t wanted) const {
    RETURN_IF_ERROR(host_->CheckListening());
    ASSIGN_OR_RETURN(const uint64_t last, store_->provisional().GetIndex());
    if (wanted <= last) return absl::OkStatus();
    return Fail(Error::kInvalid, "no commit has index {} yet; the last one has {}", wanted, last);
  }

  absl::StatusOr<protocol::Answer> AwaitDurable(const Request& request) {
    std::optional<uint64_t> wanted;
    RETURN_IF_ERROR(request.Read({{"index", &wanted, kRequired}}));
    if (request.name == "awaitDurable") {
      RETURN_IF_ERROR(store_->AwaitDurable(*wanted));
      return Done(*wanted);
    }
    RETURN_IF_ERROR(CheckCanTell(*wanted));
    const auto tell = [host = host_, index = *wanted](const absl::Status& durable) {
      host->Tell("durable", [&](json::Writer& out) {
        protocol::WriteAnswer({durable, index}, out);
        if (!durable.ok()) out.Name("index").Number(index);
      });
    };
    RETURN_IF_ERROR(store_->WhenDurable(*wanted, tell));
    return Done(*wanted);
  }

  absl::StatusOr<protocol::Answer> WhenUnreferenced(const Request& request) {
    std::string table;
    std::optional<uint64_t> wanted;
    RETURN_IF_ERROR(request.Read({{"table", &table, kRequired}, {"index", &wanted, kRequired}}));
    RETURN_IF_ERROR(CheckCanTell(*wanted));
    store_->WhenUnreferenced(table, *wanted, [host = host_, table, index = *wanted] {
      host->Tell("unreferenced", [&](json::Writer& out) {
        out.Name("table").Text(table);
        out.Name("index").Number(index);
      });
    });
    return Done(*wanted);
  }

  absl::StatusOr<Taken> TakeRows(const Request& request) {
    AddRecords names;
    RETURN_IF_ERROR(request.Read({{"table", &names.table, kRequired},
                                  {"partition", &names.partition},
                                  {"segment", &names.segment, kRequired}}));
    if (!provisional_) {
      return Fail(Error::kRefused,
                  R"(rows are provisional; take them from {{"take":"provisional"}})");
    }
    ASSIGN_OR_RETURN(RowWriter rows, store_->provisional().OpenRowWriter(
                                         names.table, names.partition, names.segment));
    return Taken{std::make_unique<RowsHandle>(std::move(rows)), Done(index())};
  }

  absl::StatusOr<Taken> TakeListener(const Request& request) {
    ListenerOptions options;
    std::optional<Names> operations = options.operations;
    RETURN_IF_ERROR(request.Read({{"operations", &operations},
                                  {"allOperations", &options.all_operations},
                                  {"checkpoints", &options.checkpoints}}));
    options.operations = *std::move(operations);
    ASSIGN_OR_RETURN(std::unique_ptr<Listener> listener, Listener::Start(*store_, options));
    return Taken{std::make_unique<Holding<std::unique_ptr<Listener>>>(std::move(listener)),
                 Done(index())};
  }

  const std::shared_ptr<Store> store_;
  replay::Engine& engine_;
  const std::shared_ptr<Host> host_;
  const bool provisional_;
};

}  // namespace

Taken StoreHandleOf(std::unique_ptr<Store> store, std::shared_ptr<Host> host) {
  auto handle = std::make_unique<StoreHandle>(std::move(store), std::move(host), false);
  const uint64_t index = handle->index();
  return {std::move(handle), Done(index)};
}

}  // namespace epochal::c
