#include "tools/protocol/session.h"

#include "replay/engine/result_size.h"
#include "replay/read/live_source.h"
#include "tools/input/spelling.h"
#include "tools/protocol/reads.h"

namespace epochal::protocol {
namespace {

// Large enough to amortize a sync and a thread, and small enough to stay in the CPU cache.
constexpr size_t kGroupBytes = size_t{1} << 20;

// A short line may have a large result, such as a report on many segments.
constexpr size_t kResultBytes = size_t{8} << 20;

// A parser keeps several times the size of its longest line. An idle session keeps none for longer.
constexpr size_t kKeptItemBytes = size_t{128} << 10;

bool IsFailure(const absl::Status& status) {
  return state::IsFatal(status) || absl::IsUnknown(status) || absl::IsUnimplemented(status);
}

}  // namespace

bool Hello::StopsAt(const absl::Status& answer) const {
  return !answer.ok() &&
         (stop_at == StopAt::kRefusal || (stop_at == StopAt::kFailure && IsFailure(answer)));
}

Answer Session::Greet(const Hello& hello) {
  if (std::exchange(started_, true))
    return {Fail(Error::kInvalid,
                 "do hello: it can only be the first request on a socket, and `epochal apply` "
                 "sends its own")};
  hello_ = hello;
  const absl::StatusOr<uint64_t> index = engine_.Index();
  if (!index.ok()) return {index.status()};
  return {absl::OkStatus(), *index, fmt::format(R"("inode":{})", engine_.directory_inode())};
}

absl::Status Session::Run(input::ItemReader& items) {
  using Event = input::ItemReader::Event;
  for (bool go_on = true; go_on;) {
    const absl::StatusOr<Event> event = items.Next();
    if (event.value_or(Event::kEnd) == Event::kEnd) {
      Finish();
      return event.status();
    }
    if (*event == Event::kItem) {
      go_on = TakeItem(items.place(), items.item());
      continue;
    }
    if (*event == Event::kTooLong)
      Add({items.place(), {}, {}}, engine_.pipeline().Prepare(input::TooLong()));
    go_on = Finish();  // There may be no more input for a long time.
    if (longest_item_ > kKeptItemBytes) reader_.reset();
  }
  return absl::OkStatus();
}

bool Session::TakeItem(input::Place place, std::string_view item) {
  longest_item_ = std::max(reader_ ? longest_item_ : 0, item.size());
  if (!reader_) reader_.emplace();
  json::Envelope envelope;
  absl::StatusOr<schema::Encoded> encoded = reader_->Read(item, envelope);
  if (envelope.verb.empty()) {
    replay::Pending operation = PrepareCommit(engine_, std::move(encoded), envelope);
    if (operation.answer.ok()) {
      const absl::Status allowed = rights_.CheckCommit(operation.prepared.checked);
      if (!allowed.ok()) operation.answer = allowed;
    }
    return Add({place, envelope.if_index, {envelope.outcomes, envelope.changes}},
               std::move(operation));
  }
  if (!Finish()) return false;
  const Answer answer = AnswerOther({item, envelope.verb, envelope.name});
  started_ = true;
  sink_.Take(place, answer);
  return go_on_ = sink_.Flush() && !hello_.StopsAt(answer.status);
}

Answer Session::AnswerOther(const Request& request) {
  if (request.verb == "read") {
    replay::LiveSource source(engine_, replay::Seen::kDurable);
    return AnswerRead({source, &engine_}, request);
  }
  if (request.Is("do", "hello")) return AnswerHello(request);
  if (request.Is("do", "checkpoint")) {
    const absl::Status allowed = rights_.CheckCheckpoint();
    return allowed.ok() ? AnswerCheckpoint(engine_, request) : Answer{allowed};
  }
  constexpr std::array<std::string_view, 2> kActions = {"checkpoint", "hello"};
  return {request.Unknown(std::span(kActions).first(request.verb == "do" ? kActions.size() : 0))};
}

Answer Session::AnswerHello(const Request& request) {
  Hello hello;
  std::string stop_at(Hello::kStopNames[0]);
  const absl::Status read =
      request.Read({{"stopAt", &stop_at}, {"brief", &hello.brief}, {"ifIndex", &hello.if_index}});
  if (!read.ok()) return {read};
  const absl::StatusOr<size_t> choice = input::FindChoice(stop_at, Hello::kStopNames);
  if (!choice.ok()) return {At("do hello: stopAt", choice.status())};
  hello.stop_at = static_cast<Hello::StopAt>(*choice);
  return Greet(hello);
}

bool Session::Add(const Line& line, replay::Pending operation) {
  started_ = true;
  const bool last = hello_.StopsAt(operation.answer.status());
  if (hello_.brief) operation.prepared.detail = state::Detail::kNone;
  filling_.bytes += sizeof(operation) + operation.encoded.size() * sizeof(uint64_t);
  filling_.lines.push_back(line);
  filling_.operations.push_back(std::move(operation));
  if (last) return Finish();
  if (filling_.bytes >= kGroupBytes && WaitForGroup()) {
    in_flight_ =
        std::async(std::launch::async, &Session::Commit, this, std::exchange(filling_, {}));
  }
  return go_on_;
}

bool Session::Finish() {
  if (WaitForGroup()) go_on_ = Commit(std::exchange(filling_, {}));
  return go_on_;
}

bool Session::WaitForGroup() {
  if (in_flight_.valid()) go_on_ = in_flight_.get();
  return go_on_;
}

bool Session::Commit(Group group) {
  bool go_on = true;
  for (size_t done = 0; go_on && done < group.operations.size();) {
    const std::span<replay::Pending> answered =
        SubmitSome(std::span(group.operations).subspan(done), std::span(group.lines).subspan(done));
    engine_.pipeline().Await(answered);
    for (replay::Pending& pending : answered) {
      const Line& line = group.lines[done++];
      Answer answer = AnswerCommit(std::exchange(pending.answer, Result()), line.extras);
      if (hello_.brief && answer.status.ok()) answer.members = Hello::kApplied;
      sink_.Take(line.place, answer);
      go_on = go_on && !hello_.StopsAt(answer.status);
    }
    go_on = sink_.Flush() && go_on;
  }
  return go_on;
}

// An operation with a condition is submitted alone, since all other commits wait meanwhile.
std::span<replay::Pending> Session::SubmitSome(std::span<replay::Pending> operations,
                                               std::span<const Line> lines) {
  size_t done = 0;
  for (size_t held = 0; done < operations.size() && held < kResultBytes;) {
    const std::optional<uint64_t> own = lines[done].if_index;
    const std::optional<uint64_t> if_index = hello_.if_index ? hello_.if_index : own;
    if (own && own != if_index && operations[done].answer.ok())
      operations[done].answer = replay::NotAt(*own, *if_index);
    size_t end = done + 1;
    while (!if_index && end < operations.size() && !lines[end].if_index) ++end;

    const std::span<replay::Pending> answered = engine_.pipeline().Submit(
        operations.subspan(done, end - done),
        {.if_index = if_index, .keep_going = hello_.stop_at != Hello::StopAt::kRefusal},
        kResultBytes - held);
    done += answered.size();
    for (const replay::Pending& pending : answered) {
      if (pending.answer.ok()) held += replay::SizeOf(*pending.answer);
    }
    if (answered.back().answer.ok()) hello_.if_index.reset();
    if (hello_.StopsAt(answered.back().answer.status())) break;
  }
  return operations.first(done);
}

}  // namespace epochal::protocol
