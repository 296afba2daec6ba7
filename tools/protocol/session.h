// One client's requests, from a pipe or a socket.
#pragma once

#include <array>
#include <cstdint>
#include <future>
#include <optional>
#include <string_view>
#include <vector>

#include "replay/engine/engine.h"
#include "tools/input/item_reader.h"
#include "tools/protocol/commits.h"
#include "tools/protocol/rights.h"

namespace epochal::protocol {

// How a client wants to be served. Over a socket, it is the request {"do":"hello"}.
struct Hello {
  // The first answer after which no more requests are taken. A failure is an error of the store.
  enum class StopAt { kNothing, kFailure, kRefusal };
  static constexpr std::array<std::string_view, 3> kStopNames = {"nothing", "failure", "refusal"};

  // What a commit's answer has in place of its result, if `brief` is set.
  static constexpr std::string_view kApplied = R"("applied":true)";

  bool StopsAt(const absl::Status& answer) const;

  StopAt stop_at = StopAt::kNothing;
  bool brief = false;
  std::optional<uint64_t> if_index{};  // Nothing is applied unless the first commit follows this.
};

// Takes a session's answers in order, from one thread at a time.
class AnswerSink {
 public:
  virtual ~AnswerSink() = default;

  virtual void Take(input::Place place, const Answer& answer) = 0;

  // Passes on the answers so far. Returns false if nobody listens any more.
  virtual bool Flush() = 0;
};

// Commits operations in groups, on a second thread while it reads the next group. It answers all
// requests so far before any that is no operation, and whenever the input pauses.
class Session {
 public:
  Session(replay::Engine& engine, const Rights& rights, AnswerSink& sink)
      : engine_(engine), rights_(rights), sink_(sink) {}

  // May come once, before any other request. Answers with the store's index.
  Answer Greet(const Hello& hello);

  // Returns once the input ends, an answer stops the session, or the sink is gone. The error is one
  // of the input. It may throw for lack of memory or threads.
  absl::Status Run(input::ItemReader& items);

 private:
  struct Line {
    input::Place place;
    std::optional<uint64_t> if_index;
    json::Extras extras;
  };
  struct Group {
    std::vector<Line> lines;
    std::vector<replay::Pending> operations;
    size_t bytes = 0;
  };

  // These return false once no more requests are wanted. Finish answers all so far.
  bool TakeItem(input::Place place, std::string_view item);
  bool Add(const Line& line, replay::Pending operation);
  bool Finish();
  bool WaitForGroup();
  bool Commit(Group group);

  // Submits at least one of the operations, and returns those that have an answer.
  std::span<replay::Pending> SubmitSome(std::span<replay::Pending> operations,
                                        std::span<const Line> lines);
  Answer AnswerOther(const Request& request);
  Answer AnswerHello(const Request& request);

  replay::Engine& engine_;
  const Rights& rights_;
  AnswerSink& sink_;

  std::optional<json::OperationReader> reader_;
  size_t longest_item_ = 0;  // Since reader_ was made.
  bool started_ = false;
  Group filling_;
  bool go_on_ = true;

  // While a group is in flight, only its thread may use the sink and hello_.if_index, which is
  // reset by the first commit.
  Hello hello_;
  std::future<bool> in_flight_;  // Declared last, so that its destructor waits first.
};

}  // namespace epochal::protocol
