#include <poll.h>

#include <atomic>
#include <csignal>

#include "base/text.h"
#include "epochal/listener.h"
#include "epochal/replica.h"
#include "tools/cli/command.h"
#include "tools/cli/render/terminal.h"
#include "tools/cli/stores.h"

namespace epochal::cli {
namespace {

std::atomic<bool> asked_to_end = false;

class Serve : public Command {
 public:
  Usage Describe() override {
    return {"serve",
            "Hold a store, and answer requests on a socket in its directory until SIGTERM",
            "epochal serve meta",
            {StoreArgument(), TakeOverFlag(), JsonFlag()}};
  }

  absl::StatusOr<Exit> Run(Output& out) override {
    ASSIGN_OR_RETURN(const StorePath place, LocateStore(path()));
    ASSIGN_OR_RETURN(Store* const store, Open(place));
    // Only now, so that a long recovery can be interrupted.
    for (const int signal : {SIGTERM, SIGINT, SIGHUP}) {
      if (std::signal(signal, [](int) { asked_to_end = true; }) == SIG_IGN && signal == SIGHUP)
        std::signal(signal, SIG_IGN);  // As under nohup.
    }
    std::signal(SIGPIPE, SIG_IGN);  // Whoever reads its output may leave first.
    ASSIGN_OR_RETURN(const uint64_t index, store->GetIndex());
    ASSIGN_OR_RETURN(const auto listener, Listener::Start(*store, {.all_operations = true}));
    Announce(replay::SocketPath(place.directory), index, out);
    constexpr int kLookEveryMs = 100;
    while (!asked_to_end && !HasStopped(*store)) poll(nullptr, 0, kLookEveryMs);
    RETURN_IF_ERROR(store->Close());
    return Exit::kDone;
  }

 private:
  absl::StatusOr<Store*> Open(const StorePath& place) {
    const Activity activity("replaying");
    const Options options{.logger = LogToTerminal};
    if (place.remote == nullptr) {
      ASSIGN_OR_RETURN(in_files_, Store::Open(place.directory, options));
      return in_files_.get();
    }
    ASSIGN_OR_RETURN(const auto lease, LeaseOfTool());
    ASSIGN_OR_RETURN(on_etcd_,
                     etcd::Replica::Open(place.directory, {.store = options, .lease = lease}));
    RETURN_IF_ERROR(on_etcd_->Promote(take_over()));
    return &on_etcd_->store();
  }

  // A lease that has run out may yet be renewed.
  static bool HasStopped(const Store& store) {
    const absl::Status status = store.GetIndex().status();
    return !status.ok() && ReasonOf(status) != Reason::kLeaseExpired;
  }

  void Announce(const std::string& socket, uint64_t index, Output& out) const {
    if (json()) {
      json::Writer writer(out);
      writer.Line([&] {
        writer.Name("socket").Text(socket);
        writer.Name("index").Number(index);
      });
    } else {
      out.Print("listening on {} at index {}\n", Printable(socket), index);
    }
    out.Flush().IgnoreError();
  }

  std::unique_ptr<Store> in_files_;
  std::unique_ptr<etcd::Replica> on_etcd_;
};

}  // namespace

std::unique_ptr<Command> MakeServe() { return std::make_unique<Serve>(); }

}  // namespace epochal::cli
