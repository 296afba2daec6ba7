#include "tools/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

#include "journal/io/file.h"

namespace epochal::tools {
namespace {

void CloseIfOpen(int& fd) {
  if (fd >= 0) close(std::exchange(fd, -1));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Process>> Process::Start(const std::vector<std::string>& command,
                                                        const Streams& streams) {
  std::signal(SIGPIPE, SIG_IGN);
  std::unique_ptr<Process> process(new Process);
  std::array input = {-1, -1};
  std::array output = {-1, -1};
  int error =
      pipe2(input.data(), O_CLOEXEC) == 0 && pipe2(output.data(), O_CLOEXEC) == 0 ? 0 : errno;
  process->input_ = input[1];
  process->output_ = output[0];

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO);
  if (streams.pipe_output) posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
  if (!streams.error_file.empty()) {
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, streams.error_file.c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
  }
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  if (error == 0) {
    error =
        posix_spawnp(&process->pid_, arguments[0], &actions, nullptr, arguments.data(), environ);
  }
  posix_spawn_file_actions_destroy(&actions);
  CloseIfOpen(input[0]);
  CloseIfOpen(output[1]);
  if (error != 0) return journal::IoError("run", command[0], error);
  return process;
}

Process::~Process() {
  if (pid_ != 0) {
    Kill();
    Wait();
  }
  CloseIfOpen(input_);
  CloseIfOpen(output_);
}

bool Process::Write(std::string_view text) const {
  while (!text.empty()) {
    const ssize_t written = write(input_, text.data(), text.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) text.remove_prefix(written);
  }
  return true;
}

void Process::CloseInput() { CloseIfOpen(input_); }

bool Process::ReadMore() {
  std::array<char, 16384> bytes{};
  const ssize_t got = TEMP_FAILURE_RETRY(read(output_, bytes.data(), bytes.size()));
  if (got > 0) unread_.append(bytes.data(), got);
  return got > 0;
}

std::optional<std::string> Process::ReadLine() {
  while (unread_.find('\n') == std::string::npos) {
    if (!ReadMore()) return std::nullopt;
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

std::string Process::ReadAll() {
  while (ReadMore()) {
  }
  return std::exchange(unread_, {});
}

void Process::Kill(int signal) const {
  if (pid_ != 0) kill(pid_, signal);
}

int Process::Wait() {
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0));
  pid_ = 0;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace epochal::tools
