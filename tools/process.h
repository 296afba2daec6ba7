#pragma once

#include <sys/types.h>

#include <csignal>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

namespace epochal::tools {

// A child process that is driven through pipes. The destructor kills it if it still runs.
class Process {
 public:
  struct Streams {
    bool pipe_output = true;   // If false, the child shares this process's stdout.
    std::string error_file{};  // If empty, the child shares this process's stderr.
  };

  // Makes this process ignore SIGPIPE, so that a child that has gone shows as a failed Write.
  static absl::StatusOr<std::unique_ptr<Process>> Start(const std::vector<std::string>& command,
                                                        const Streams& streams);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // One thread may write while another reads.
  bool Write(std::string_view text) const;
  void CloseInput();
  std::optional<std::string> ReadLine();  // Only whole lines, without their newline.
  std::string ReadAll();

  void Kill(int signal = SIGKILL) const;

  // The exit code, or 128 plus the signal.
  int Wait();

 private:
  Process() = default;
  bool ReadMore();

  pid_t pid_ = 0;
  int input_ = -1;
  int output_ = -1;
  std::string unread_;
};

}  // namespace epochal::tools
