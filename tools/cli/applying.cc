#include "tools/cli/applying.h"

#include "tools/cli/render/terminal.h"

namespace epochal::cli {
namespace {

// Prints and counts the answers.
class Tally : public protocol::AnswerSink {
 public:
  Tally(const input::TextSource& source, const ApplyFlags& flags, Output& out)
      : input_(source.name()), flags_(flags), out_(out) {
    if (!source.is_terminal()) activity_.emplace("applying", /*printing=*/flags.json);
  }

  // Returns whether the input is wanted, given the store's index. If not, the first line is
  // refused.
  bool Start(uint64_t index) {
    index_ = index;
    const bool expected = flags_.if_index.value_or(index) == index;
    if (!expected) Take({.line = 1}, {replay::NotAt(*flags_.if_index, index)});
    return expected;
  }

  void Take(input::Place place, const protocol::Answer& answer) override {
    const absl::Status& status = answer.status;
    const bool applied = answer.members == protocol::Hello::kApplied;
    if (status.ok()) {
      if (applied || flags_.json) index_ = answer.index;
      if (applied) ++applied_;
    } else if (exit_ <= Exit::kRefused) {  // A failure of the store is reported only once.
      Complain(fmt::format("{}: {} [{}]", place.In(input_), MessageOf(status),
                           ErrorName(ErrorOf(status))));
      exit_ = ExitFor(status);
      if (exit_ == Exit::kRefused) ++refused_;
    }
    if (flags_.json || (status.ok() && !applied)) WriteAnswerLine(place.line, answer, out_);
  }

  bool Flush() override {
    if (activity_) activity_->Reached(index_, 0);
    return out_.Flush().ok();
  }

  // Prints the summary. The two are the outcomes of reading the input and of closing the store.
  absl::StatusOr<Exit> Conclude(const absl::Status& read, const absl::Status& closed) {
    activity_.reset();
    if (!closed.ok() && exit_ <= Exit::kRefused) {
      Complain(MessageOf(closed));
      exit_ = ExitFor(closed);
    }
    if (exit_ == Exit::kDamaged) Complain(kDamageAdvice);
    if (!flags_.json) {
      out_.Print("applied {}", Count(applied_, "operation"));
      if (refused_ > 0) out_.Print(" and refused {}", Count(refused_));
      out_.Print("; the last acknowledged index is {}\n", index_);
    }
    RETURN_IF_ERROR(read);
    return exit_;
  }

 private:
  const std::string input_;
  const ApplyFlags flags_;
  Output& out_;
  std::optional<Activity> activity_;
  uint64_t index_ = 0;
  uint64_t applied_ = 0;  // Without JSON, where the session is brief.
  uint64_t refused_ = 0;
  Exit exit_ = Exit::kDone;
};

}  // namespace

protocol::Hello ApplyFlags::ToHello() const {
  using StopAt = protocol::Hello::StopAt;
  return {.stop_at = keep_going ? StopAt::kFailure : StopAt::kRefusal,
          .brief = !json,
          .if_index = if_index};
}

absl::StatusOr<Exit> ApplyTo(replay::Engine& engine, input::TextSource& source,
                             const ApplyFlags& flags, Output& out) {
  Tally tally(source, flags, out);
  const protocol::Rights rights = protocol::Rights::All();
  protocol::Session session(engine, rights, tally);
  const protocol::Answer greeting = session.Greet(flags.ToHello());
  RETURN_IF_ERROR(greeting.status);
  input::ItemReader items(source);
  const absl::Status read = tally.Start(greeting.index) ? session.Run(items) : absl::OkStatus();
  return tally.Conclude(read, engine.Close());
}

absl::StatusOr<Exit> ApplyTo(protocol::Client& writer, input::TextSource& source,
                             const ApplyFlags& flags, Output& out) {
  RETURN_IF_ERROR(writer.greeting().status);
  Tally tally(source, flags, out);
  input::ItemReader items(source);
  const absl::Status read =
      tally.Start(writer.greeting().index) ? writer.Run(items, tally) : absl::OkStatus();
  return tally.Conclude(read, absl::OkStatus());
}

}  // namespace epochal::cli
