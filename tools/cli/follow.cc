#include <csignal>

#include "replay/etcd/follower.h"
#include "schema/text.h"
#include "tools/cli/committer.h"
#include "tools/cli/stores.h"
#include "tools/json/writer.h"

namespace epochal::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kCheckPeriod = 50ms;
constexpr auto kReportPeriod = 1s;
constexpr auto kLongSilence = 3s;

std::atomic<int> last_signal = 0;

class Follow : public Command {
 public:
  Usage Describe() override {
    return {
        "follow",
        "Keep a replica of a store on etcd up to date, and show its lag",
        "epochal follow standby --promote operations.fifo",
        {StoreArgument(),
         {"--until", &until_, "Stop once it has reached this index", "N"},
         {"--timeout", &timeout_, "With --until: give up after so many seconds", "N"},
         {"--promote", &file_,
          "When there is no writer, or on SIGUSR1, become it and apply this (- for stdin)", "FILE"},
         JsonFlag()}};
  }

  absl::StatusOr<Exit> Run(json::Output& out) override {
    if ((until_ && file_) || (timeout_ && !until_)) {
      return Fail(Error::kInvalid, "--timeout needs --until, and --promote goes with neither");
    }
    for (const int number : {SIGINT, SIGTERM, SIGUSR1})
      std::signal(number, [](int got) { last_signal = got; });
    ASSIGN_OR_RETURN(const auto follower, Open());
    follower->Tail();
    const auto start = std::chrono::steady_clock::now();
    for (int signal = 0; signal != SIGINT && signal != SIGTERM; signal = last_signal.exchange(0)) {
      if (signal == SIGUSR1 && file_) RETURN_IF_ERROR(follower->Promote(/*force=*/true));
      ASSIGN_OR_RETURN(const etcd::ReplicaStatus status, follower->GetStatus());
      const bool done = status.leading || (until_ && status.index >= *until_);
      RETURN_IF_ERROR(Report(status, done, out));
      if (status.leading) return Apply(*etcd::Follower::EngineOf(follower), status.index, out);
      if (done) break;
      if (timeout_ &&
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() >=
              static_cast<double>(*timeout_)) {
        return Fail(Error::kIo, "index {} was not reached in time; the replica is at {}", *until_,
                    status.index);
      }
      if (out.WaitForHangUp(kCheckPeriod)) break;
    }
    // An image that is being written may yet disagree with the writer's.
    RETURN_IF_ERROR(follower->FinishImages());
    return Exit::kDone;
  }

 private:
  absl::StatusOr<std::shared_ptr<etcd::Follower>> Open() const {
    Activity activity("catching up");
    return etcd::Follower::Open(
        path(), {.store = {.logger = LogToTerminal}, .auto_promote = file_.has_value()},
        activity.progress());
  }

  // A line when something has changed, but not many a second.
  absl::Status Report(const etcd::ReplicaStatus& status, bool last, json::Output& out) {
    const auto now = std::chrono::steady_clock::now();
    const bool silent = status.silence >= kLongSilence;
    const auto facts = std::tuple(status.leading, status.index, status.lag, status.writer);
    if ((facts == reported_ && !silent) || (now < next_report_ && !last)) return absl::OkStatus();
    reported_ = facts;
    next_report_ = now + kReportPeriod;
    if (json()) {
      json::Writer writer(out);
      writer.Line([&] {
        writer.Name("role").Text(status.leading ? "writer" : "follower");
        writer.Name("index").Number(status.index);
        writer.Name("lag").Number(status.lag);
        writer.Name("silenceMs").Number(status.silence.count());
        status.writer ? writer.Name("writer").Text(*status.writer) : writer.Name("writer").Null();
      });
    } else if (status.leading) {
      out.Print("promoted at index {}\n", status.index);
    } else {
      out.Print("index {}, {} behind; {}\n", status.index, Count(status.lag),
                silent          ? fmt::format("no word from etcd for {} s", status.silence / 1s)
                : status.writer ? "the writer is " + Printable(*status.writer)
                                : "there is no writer");
    }
    return out.Flush();
  }

  absl::StatusOr<Exit> Apply(replay::Engine& engine, uint64_t index, json::Output& out) const {
    for (const int number : {SIGINT, SIGTERM}) std::signal(number, SIG_DFL);
    ASSIGN_OR_RETURN(const auto source, input::TextSource::Open(*file_));
    Committer committer(engine, index, out, {.input = source->name(), .json = json()});
    const absl::Status read = committer.Feed(*source);
    const Exit exit = committer.Conclude();
    RETURN_IF_ERROR(read);
    return exit;
  }

  std::optional<uint64_t> until_;
  std::optional<uint64_t> timeout_;
  std::optional<std::string> file_;
  std::optional<std::tuple<bool, uint64_t, uint64_t, std::optional<std::string>>> reported_;
  std::chrono::steady_clock::time_point next_report_;
};

}  // namespace

std::unique_ptr<Command> MakeFollow() { return std::make_unique<Follow>(); }

}  // namespace epochal::cli
