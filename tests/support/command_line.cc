#include "tests/support/command_line.h"

#include <thread>

#include "replay/directory/scratch.h"
#include "tests/support/basics.h"

namespace epochal::test {

std::string EpochalPath() { return EPOCHAL_BINARY; }

Ran RunProgram(const std::vector<std::string>& command, const std::string& input) {
  const replay::Scratch scratch;
  const auto process = Must(tools::Process::Start(command, {.error_file = scratch / "err"}));
  std::thread feeder([&] {
    process->Write(input);
    process->CloseInput();
  });
  Ran ran;
  ran.out = process->ReadAll();
  feeder.join();
  ran.exit = process->Wait();
  ran.err = ReadFile(scratch / "err");
  return ran;
}

Ran Epochal(std::vector<std::string> arguments, const std::string& input) {
  arguments.insert(arguments.begin(), EpochalPath());
  return RunProgram(arguments, input);
}

std::string Succeed(const std::vector<std::string>& arguments, const std::string& input) {
  const Ran ran = Epochal(arguments, input);
  if (ran.exit == 0) return ran.out;
  throw std::runtime_error(arguments[0] + " exited with " + std::to_string(ran.exit) + ": " +
                           ran.err);
}

std::string Fill(const std::string& store, const std::vector<std::string>& lines) {
  Succeed({"apply", store, "--create"}, JoinLines(lines));
  return store;
}

std::string Refusal(const std::vector<std::string>& arguments, const std::string& input, int exit) {
  const Ran ran = Epochal(arguments, input);
  if (ran.exit == exit && ran.out.empty()) return ran.err;
  throw std::runtime_error(arguments[0] + " exited with " + std::to_string(ran.exit) + ": " +
                           ran.err + ran.out);
}

std::string DumpOf(const std::string& path) { return Succeed({"dump", path, "--json", "--keys"}); }

std::unique_ptr<tools::Process> StartWriter(const std::string& store) {
  return Must(tools::Process::Start({EpochalPath(), "apply", store, "--json", "--create"}, {}));
}

std::unique_ptr<tools::Process> StartServer(const std::string& store, const std::string& errors) {
  auto server =
      Must(tools::Process::Start({EpochalPath(), "serve", store}, {.error_file = errors}));
  Require(server->ReadLine().has_value(), "it does not serve");
  return server;
}

}  // namespace epochal::test
