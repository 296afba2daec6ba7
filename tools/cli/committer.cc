#include "tools/cli/committer.h"

#include <algorithm>

#include "tools/json/read/operation_reader.h"
#include "tools/json/write/operation_writer.h"

namespace epochal::cli {
namespace {

// Large enough to amortize a sync and a thread, and small enough to stay in the CPU cache.
constexpr size_t kGroupBytes = size_t{1} << 20;

// A short line may have a large result, such as a report on many segments.
constexpr size_t kResultBytes = size_t{8} << 20;

}  // namespace

Committer::Committer(replay::Engine& engine, uint64_t index, Output& out, Settings settings)
    : engine_(engine), out_(out), settings_(std::move(settings)), index_(index) {
  if (settings_.show_progress) activity_.emplace("applying", /*printing=*/settings_.json);
}

absl::StatusOr<Exit> Committer::Run(input::TextSource& source) {
  const absl::Status read = Feed(source);
  const Exit exit = Conclude();
  RETURN_IF_ERROR(read);
  return exit;
}

Exit Committer::Refuse(const absl::Status& why) {
  Add({.line = 1}, engine_.pipeline().Prepare(why));
  return Conclude();
}

absl::Status Committer::Feed(input::TextSource& source) {
  using Event = input::ItemReader::Event;
  input::ItemReader items(source);
  json::OperationReader reader;
  for (bool go_on = true; go_on;) {
    ASSIGN_OR_RETURN(const Event event, items.Next());
    if (event == Event::kEnd) break;
    if (event == Event::kItem) {
      go_on = Add(items.place(), engine_.pipeline().Prepare(reader.Read(items.item())));
      continue;
    }
    if (event == Event::kTooLong) Add(items.place(), engine_.pipeline().Prepare(input::TooLong()));
    go_on = Finish();  // There may be no more input for a long time.
  }
  return absl::OkStatus();
}

bool Committer::Add(input::Place place, replay::Pending operation) {
  const bool last = !operation.answer.ok() && !settings_.keep_going;
  if (!settings_.json) operation.prepared.detail = state::Detail::kNone;
  filling_.bytes += sizeof(operation) + operation.encoded.size() * sizeof(uint64_t);
  filling_.places.push_back(place);
  filling_.operations.push_back(std::move(operation));
  if (last) return Finish();
  if (filling_.bytes >= kGroupBytes && WaitForGroup()) {
    in_flight_ =
        std::async(std::launch::async, &Committer::Commit, this, std::exchange(filling_, {}));
  }
  return go_on_;
}

bool Committer::Finish() {
  if (WaitForGroup()) go_on_ = Commit(std::exchange(filling_, {}));
  return go_on_;
}

Exit Committer::Conclude() {
  Finish();
  activity_.reset();
  if (const absl::Status closed = engine_.Close(); !closed.ok() && exit_ <= Exit::kRefused) {
    Complain(MessageOf(closed));
    exit_ = ExitFor(closed);
  }
  if (exit_ == Exit::kDamaged) Complain(kDamageAdvice);
  if (settings_.json) return exit_;
  out_.Print("applied {}", Count(applied_, "operation"));
  if (refused_ > 0) out_.Print(" and refused {}", Count(refused_));
  out_.Print("; the last acknowledged index is {}\n", index_);
  return exit_;
}

bool Committer::WaitForGroup() {
  if (in_flight_.valid()) go_on_ = in_flight_.get();
  return go_on_;
}

bool Committer::Commit(Group group) {
  size_t done = 0;
  bool go_on = true;
  do {
    const std::span<replay::Pending> answered =
        engine_.pipeline().Submit(std::span(group.operations).subspan(done),
                                  {.keep_going = settings_.keep_going}, kResultBytes);
    engine_.pipeline().Await(answered);
    for (replay::Pending& pending : answered) {
      Answer(group.places[done++], std::exchange(pending.answer, Result()));
    }
    if (activity_) activity_->Reached(index_, 0);
    const bool heard = out_.Flush().ok();
    go_on = heard && (exit_ == Exit::kDone || (exit_ == Exit::kRefused && settings_.keep_going));
  } while (go_on && done < group.operations.size());
  return go_on;
}

void Committer::Answer(input::Place place, const absl::StatusOr<Result>& answer) {
  const absl::Status& status = answer.status();
  if (answer.ok()) {
    ++applied_;
    index_ = IndexOf(*answer);
  } else if (exit_ <= Exit::kRefused) {  // A failure of the store is reported only once.
    Complain(fmt::format("{}: {} [{}]", place.In(settings_.input), MessageOf(status),
                         ErrorName(ErrorOf(status))));
    exit_ = ExitFor(status);
    if (exit_ == Exit::kRefused) ++refused_;
  }
  if (!settings_.json) return;
  json::Writer writer(out_);
  writer.Line([&] {
    writer.Name("line").Number(place.line);
    json::WriteAnswer(answer, writer);
  });
}

}  // namespace epochal::cli
