// What a killed command leaves behind does not stay.
#include "replay/directory/scratch.h"

#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <future>

#include <gtest/gtest.h>

#include "servers/servers.h"
#include "tests/support/basics.h"
#include "tests/support/command_line.h"
#include "tests/support/mock_server.h"

namespace epochal::test {
namespace {

namespace fs = std::filesystem;

TEST(ScratchFolders, OfDeadProcessesGoWithTheNextOne) {
  const replay::Scratch parent;
  const replay::Scratch alive(parent.path());
  const std::string abandoned = parent / "epochal-0123456789abcdef.scratch";
  fs::create_directories(abandoned + "/work");
  WriteFile(abandoned + "/work/large", "bytes");
  fs::create_directory(parent / "epochal-mine.scratch");
  const replay::Scratch next(parent.path());
  EXPECT_FALSE(fs::exists(abandoned));
  EXPECT_TRUE(fs::exists(alive.path()));
  EXPECT_TRUE(fs::exists(parent / "epochal-mine.scratch"));
}

TEST(ScratchFolders, OfAKilledDumpGoWithTheNextCommand) {
  const replay::Scratch temporary;
  const std::string setting = "TMPDIR=" + temporary.path();
  std::promise<void> killed;
  MockServer silent([wait = killed.get_future().share()](MockServer::Request& /*request*/) {
    wait.wait_for(std::chrono::minutes(1));
    return "";
  });
  const auto dump = Must(
      tools::Process::Start({"env", setting, EpochalPath(), "dump", silent.Url("/b.bundle")}, {}));
  tools::WaitUntil("a scratch folder", [&temporary] { return !fs::is_empty(temporary.path()); });
  dump->Kill();
  dump->Wait();
  killed.set_value();
  ASSERT_FALSE(fs::is_empty(temporary.path()));
  EXPECT_EQ(RunProgram({"env", setting, EpochalPath(), "demo"}).exit, 0);
  EXPECT_TRUE(fs::is_empty(temporary.path()));
}

TEST(ScratchFolders, OfAKilledExportGoWithTheNextOne) {
  const replay::Scratch scratch;
  const std::string store = Fill(scratch / "meta", {R"({"op":"createMv","mv":"v"})"});
  const replay::Scratch output;
  const pid_t child = fork();
  if (child == 0) {
    replay::WriteWhole(output / "first.bundle", [](const journal::File& /*file*/) -> absl::Status {
      _exit(0);
    }).IgnoreError();
    _exit(1);
  }
  waitpid(child, nullptr, 0);
  ASSERT_FALSE(fs::is_empty(output.path()));
  Succeed({"export", store, "-o", output / "second.bundle"});
  const std::vector<fs::path> left(fs::directory_iterator(output.path()), {});
  EXPECT_EQ(left, std::vector<fs::path>{output / "second.bundle"});
}

}  // namespace
}  // namespace epochal::test
