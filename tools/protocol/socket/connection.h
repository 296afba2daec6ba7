#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "tools/protocol/session.h"
#include "tools/protocol/socket/endpoint.h"

namespace epochal::protocol {

// The server's side of one client's socket: a session's input, and the sink of its answers.
class Connection : public input::Stream, public AnswerSink {
 public:
  using Clock = std::chrono::steady_clock;

  // `stop` is a descriptor that becomes readable when the server stops. `growing` is called before
  // a wait for the client, if held_bytes() is above kUncountedBytes.
  static constexpr size_t kUncountedBytes = size_t{1} << 20;
  Connection(Descriptor socket, int stop, std::function<void()> growing)
      : socket_(std::move(socket)), stop_(stop), growing_(std::move(growing)) {}

  absl::StatusOr<std::string_view> Read() override;
  bool at_end() const override { return at_end_; }
  bool WouldWait() const override;
  const std::string& name() const override { return name_; }

  void Take(input::Place place, const Answer& answer) override;
  bool Flush() override;

  // Any thread may call the rest.

  // About how much memory the client ties up: a line that it has not ended, answers that it has not
  // read, and what the session keeps of the requests behind those.
  size_t held_bytes() const {
    constexpr size_t kKeptPerByte = 6;  // The line, its index in the parser, and its strings.
    return unended_bytes_ + unsent_bytes_ + kKeptPerByte * longest_line_;
  }

  // When the present wait for the client began. Nothing while the server works for it.
  std::optional<Clock::time_point> waiting_since() const;
  bool answered() const { return answered_; }

  // Ends the connection, and with it any wait.
  void Evict();
  bool evicted() const { return evicted_; }

 private:
  // Returns false if the server stops first.
  bool WaitFor(short event);
  bool WaitToSendWhileStopping();

  const Descriptor socket_;
  const int stop_;
  const std::function<void()> growing_;
  const std::string name_ = "the socket";

  std::string received_;
  bool at_end_ = false;
  Output answers_;
  std::optional<Clock::time_point> give_up_;  // Set by the first wait to send after the stop.

  std::atomic<size_t> unended_bytes_ = 0;
  std::atomic<size_t> longest_line_ = 0;  // Since the last wait to read, before which all is freed.
  std::atomic<size_t> unsent_bytes_ = 0;
  std::atomic<Clock::time_point> waiting_since_ = Clock::time_point();
  std::atomic<bool> answered_ = false;
  std::atomic<bool> evicted_ = false;
};

}  // namespace epochal::protocol
