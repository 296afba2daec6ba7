#include "tools/protocol/socket/client.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

namespace epochal::protocol {
namespace {

// A hello waits for no lock and no disk, so only a writer that does not run takes this long.
constexpr std::chrono::seconds kHelloPatience{5};

constexpr size_t kChunkBytes = size_t{256} << 10;

class OneAnswer : public AnswerSink {
 public:
  void Take(input::Place /*place*/, const Answer& taken) override { answer = taken; }
  bool Flush() override { return true; }

  std::optional<Answer> answer;
};

std::string RequestOf(const Hello& hello) {
  return fmt::format(R"({{"do":"hello","stopAt":"{}","brief":{},"ifIndex":{}}})",
                     Hello::kStopNames[static_cast<size_t>(hello.stop_at)], hello.brief,
                     hello.if_index ? std::to_string(*hello.if_index) : "null");
}

// A copy of a store that is made of hard links has the original's socket too.
bool IsOfAnother(const Answer& greeting, const std::string& directory) {
  const absl::StatusOr<journal::Attributes> ours = journal::Stat({}, directory);
  bool another = false;
  ReadMembers(greeting, [&](const json::Node& members) {
    another = ours.ok() && members["inode"].IntegerText() != std::to_string(ours->id.inode);
  }).IgnoreError();
  return another;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Client>> Client::Connect(const std::string& directory,
                                                        const Hello& hello) {
  std::optional<Descriptor> socket = ConnectTo(directory);
  if (!socket) return nullptr;
  std::unique_ptr<Client> client(new Client(*std::move(socket), directory, hello));
  OneAnswer greeting;
  client->Queue({}, RequestOf(hello));
  client->Exchange(/*until_answered=*/true, greeting, Clock::now() + kHelloPatience);
  if (!greeting.answer) {
    return Fail(Error::kTimeout, "the writer of {} does not answer on its socket", directory);
  }
  if (client->ended_ || IsOfAnother(*greeting.answer, directory)) return nullptr;
  client->greeting_ = *std::move(greeting.answer);
  return client;
}

Answer Client::Ask(std::string_view request) {
  OneAnswer one;
  Queue({}, request);
  Exchange(/*until_answered=*/true, one);
  return *std::move(one.answer);
}

absl::Status Client::Run(input::ItemReader& items, AnswerSink& sink) {
  using Event = input::ItemReader::Event;
  while (true) {
    const absl::StatusOr<Event> next = items.Next();
    const Event event = next.value_or(Event::kEnd);
    if (event == Event::kItem) Queue({items.place()}, items.item());
    if (event == Event::kTooLong) Queue({items.place(), /*too_long=*/true}, "-");
    if (event == Event::kItem && unsent_.size() < kChunkBytes) continue;
    const bool go_on = Exchange(/*until_answered=*/event != Event::kItem, sink);
    if (!go_on || event == Event::kEnd) return next.status();
  }
}

// An item may span lines. To JSON a carriage return is the same as a newline, wherever it stands.
void Client::Queue(const Asked& asked, std::string_view request) {
  asked_.push_back(asked);
  std::replace_copy(request.begin(), request.end(), std::back_inserter(unsent_), '\n', '\r');
  unsent_ += '\n';
}

// It receives while it sends, or each side could wait for the other to read.
bool Client::Exchange(bool until_answered, AnswerSink& sink, Clock::time_point deadline) {
  constexpr int kLookAtClockMs = 500;
  while (!unsent_.empty() || (until_answered && !asked_.empty())) {
    if (Clock::now() >= deadline) return false;
    pollfd wanted{socket_.get(), static_cast<short>(POLLIN | (unsent_.empty() ? 0 : POLLOUT)), 0};
    if (poll(&wanted, 1, kLookAtClockMs) <= 0) continue;
    if ((wanted.revents & POLLOUT) != 0) SendSome();
    if (wanted.revents == POLLOUT) continue;
    const bool go_on = ReceiveSome(sink);
    if (!sink.Flush() || !go_on) return false;
  }
  return true;
}

// If the writer has stopped reading, its last answers are still to be received.
void Client::SendSome() {
  const ssize_t sent = send(socket_.get(), &unsent_[sent_], unsent_.size() - sent_, MSG_NOSIGNAL);
  if (sent < 0 && errno == EAGAIN) return;
  in_flight_ = in_flight_ || sent > 0;
  sent_ = sent < 0 ? unsent_.size() : sent_ + sent;
  if (sent_ < unsent_.size()) return;
  unsent_.clear();
  sent_ = 0;
}

bool Client::ReceiveSome(AnswerSink& sink) {
  constexpr size_t kStepBytes = size_t{64} << 10;
  const size_t before = received_.size();
  received_.resize(before + kStepBytes);
  const ssize_t got = recv(socket_.get(), &received_[before], kStepBytes, 0);
  ended_ = got == 0 || (got < 0 && errno != EAGAIN);
  received_.resize(before + std::max<ssize_t>(got, 0));
  if (ended_) {
    PassOn({in_flight_
                ? Fail(Error::kUnknown,
                       "the writer of {} closed the connection before it answered. This request, "
                       "and later ones, may or may not have been carried out: see `epochal log`",
                       directory_)
                : Fail(Error::kIo,
                       "the writer of {} has closed the connection; this request was not sent",
                       directory_)},
           sink);
    return false;
  }
  size_t begin = 0;
  for (size_t end = received_.find('\n', before); end != std::string::npos;
       begin = end + 1, end = received_.find('\n', begin)) {
    if (!PassOn(ParseAnswerLine(std::string_view(received_).substr(begin, end - begin)), sink))
      return false;
  }
  received_.erase(0, begin);
  return true;
}

bool Client::PassOn(const Answer& answer, AnswerSink& sink) {
  if (asked_.empty()) return false;
  const Asked asked = asked_.front();
  asked_.pop_front();
  in_flight_ = in_flight_ && !asked_.empty();
  const bool for_placeholder = asked.too_long && absl::IsInvalidArgument(answer.status);
  for_placeholder ? sink.Take(asked.place, {input::TooLong()}) : sink.Take(asked.place, answer);
  return !hello_.StopsAt(answer.status);
}

}  // namespace epochal::protocol
