#pragma once

#include <chrono>
#include <deque>
#include <memory>
#include <string>
#include <string_view>

#include "tools/protocol/session.h"
#include "tools/protocol/socket/endpoint.h"

namespace epochal::protocol {

// A connection to the writer that listens in a store's directory.
class Client {
 public:
  // Returns null if nobody listens there, and Error::kTimeout if the hello is not answered soon:
  // the writer may be suspended, or dead while a child that it forked keeps its socket.
  static absl::StatusOr<std::unique_ptr<Client>> Connect(const std::string& directory,
                                                         const Hello& hello = {});

  const Answer& greeting() const { return greeting_; }  // The answer to the hello.

  // If the writer goes away first, the answer to a request is Error::kUnknown, or if it was
  // never sent, Error::kIo.
  Answer Ask(std::string_view request);

  // Does what Session::Run does, through the socket.
  absl::Status Run(input::ItemReader& items, AnswerSink& sink);

 private:
  using Clock = std::chrono::steady_clock;

  // A request that has yet to be answered.
  struct Asked {
    input::Place place;
    bool too_long = false;  // A malformed line was sent in its place, to keep the order.
  };

  Client(Descriptor socket, std::string directory, const Hello& hello)
      : socket_(std::move(socket)), directory_(std::move(directory)), hello_(hello) {}

  void Queue(const Asked& asked, std::string_view request);

  // Sends what is queued, and passes on the answers that arrive meanwhile, or with `until_answered`
  // all of them. Returns false if the session is over, or the deadline is past.
  bool Exchange(bool until_answered, AnswerSink& sink,
                Clock::time_point deadline = Clock::time_point::max());
  void SendSome();
  bool ReceiveSome(AnswerSink& sink);
  bool PassOn(const Answer& answer, AnswerSink& sink);

  const Descriptor socket_;
  const std::string directory_;
  const Hello hello_;
  Answer greeting_;

  std::deque<Asked> asked_;
  std::string unsent_;
  size_t sent_ = 0;         // Of unsent_.
  bool in_flight_ = false;  // Whether the writer may have any of the unanswered requests.
  std::string received_;
  bool ended_ = false;
};

}  // namespace epochal::protocol
