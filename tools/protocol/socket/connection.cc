#include "tools/protocol/socket/connection.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace epochal::protocol {
namespace {

constexpr size_t kReceiveBytes = size_t{64} << 10;

// How long a server that stops waits for a client to read its last answers.
constexpr std::chrono::seconds kGrace{1};

bool IsReady(int fd, short event, int timeout_ms = 0) {
  pollfd wanted{fd, event, 0};
  return poll(&wanted, 1, timeout_ms) > 0;
}

}  // namespace

// A stop or an eviction is an error and not the end, which would complete a line that was cut off.
absl::StatusOr<std::string_view> Connection::Read() {
  received_.resize(kReceiveBytes);
  ssize_t got = -1;
  for (bool go_on = !IsReady(stop_, POLLIN); go_on; go_on = WaitFor(POLLIN)) {
    got = recv(socket_.get(), received_.data(), received_.size(), 0);
    if (got >= 0 || errno != EAGAIN) break;
    longest_line_ = 0;
  }
  if (got < 0 || evicted_) return Fail(Error::kIo, "the connection has ended");
  at_end_ = got == 0;
  const std::string_view text(received_.data(), got);
  const size_t newline = text.rfind('\n');
  const size_t line = std::min(unended_bytes_ + text.size(), input::kMaxItemBytes);
  if (newline != text.npos) longest_line_ = std::max<size_t>(longest_line_, line);
  unended_bytes_ = newline == text.npos ? line : text.size() - newline - 1;
  return text;
}

bool Connection::WouldWait() const { return !IsReady(socket_.get(), POLLIN); }

void Connection::Take(input::Place place, const Answer& answer) {
  WriteAnswerLine(place.line, answer, answers_);
}

bool Connection::Flush() {
  const std::string text = std::exchange(answers_.text(), {});
  answered_ = true;
  unsent_bytes_ = text.size();
  std::string_view rest = text;
  while (!rest.empty()) {
    const ssize_t sent = send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      rest.remove_prefix(sent);
    } else if (errno != EAGAIN || (!WaitFor(POLLOUT) && !WaitToSendWhileStopping())) {
      break;
    }
  }
  unsent_bytes_ = 0;
  return rest.empty() && !IsReady(stop_, POLLIN);
}

std::optional<Connection::Clock::time_point> Connection::waiting_since() const {
  const Clock::time_point since = waiting_since_;
  return since == Clock::time_point() ? std::nullopt : std::optional(since);
}

void Connection::Evict() {
  evicted_ = true;
  shutdown(socket_.get(), SHUT_RDWR);
}

bool Connection::WaitFor(short event) {
  if (held_bytes() > kUncountedBytes) growing_();
  std::array<pollfd, 2> wanted = {{{socket_.get(), event, 0}, {stop_, POLLIN, 0}}};
  waiting_since_ = Clock::now();
  poll(wanted.data(), wanted.size(), -1);
  waiting_since_ = Clock::time_point();
  return wanted[1].revents == 0;
}

bool Connection::WaitToSendWhileStopping() {
  if (!give_up_) give_up_ = Clock::now() + kGrace;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(*give_up_ - Clock::now());
  return left.count() > 0 && IsReady(socket_.get(), POLLOUT, static_cast<int>(left.count()));
}

}  // namespace epochal::protocol
