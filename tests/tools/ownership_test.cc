// A service's store, when root and a monitor work on it too.
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "journal/io/file.h"
#include "replay/directory/scratch.h"
#include "tests/support/basics.h"
#include "tests/support/command_line.h"

namespace epochal::test {
namespace {

class Ownership : public testing::Test {
 protected:
  static constexpr uid_t kService = 4001;
  static constexpr uid_t kMonitor = 4002;
  static constexpr gid_t kGroup = 4000;

  void SetUp() override {
    std::filesystem::create_directory(store_);
    if (geteuid() != 0 || chown(store_.c_str(), kService, kGroup) != 0)
      GTEST_SKIP() << "needs root";
    chmod(store_.c_str(), 0750);
    for (const std::string& folder : {scratch_.path(), scratch_ / ".."})
      chmod(folder.c_str(), 0755);
    std::filesystem::copy_file(EpochalPath(), scratch_ / "epochal");
  }

  // Each has a group of its own, and is in kGroup too.
  Ran As(uid_t user, std::vector<std::string> arguments, const std::string& input = "") const {
    const std::string id = std::to_string(user);
    arguments.insert(arguments.begin(), {"setpriv", "--reuid", id, "--regid", id, "--groups",
                                         std::to_string(kGroup), scratch_ / "epochal"});
    return RunProgram(arguments, input);
  }

  void Serve() const {
    const Ran applied =
        As(kService, {"apply", store_, "--create"}, R"({"op":"upgrade","level":3})");
    EXPECT_EQ(applied.exit, 0) << applied.err;
    EXPECT_EQ(As(kService, {"checkpoint", store_, "--trim"}).err, "");
  }

  void ExpectAllIsTheServices() const {
    EXPECT_EQ(Must(journal::Stat({}, store_)).owner, kService);
    for (const auto& entry : std::filesystem::recursive_directory_iterator(store_)) {
      if (entry.path().filename() == "lost+found") continue;
      const journal::Attributes attributes = Must(journal::Stat({}, entry.path()));
      EXPECT_EQ(attributes.owner, kService) << entry;
      EXPECT_EQ(attributes.mode & (S_IRWXG | S_IRWXO), 0U) << entry;
    }
  }

  const replay::Scratch scratch_;
  const std::string store_ = scratch_ / "meta";
};

TEST_F(Ownership, WhatRootWritesBelongsToTheStoresOwner) {
  Serve();
  Fill(store_, {R"({"op":"createMv","mv":"v"})"});
  Succeed({"checkpoint", store_, "--trim"});
  Succeed({"settings", store_, "--history", "1GB"});
  ExpectAllIsTheServices();
  Serve();
}

TEST_F(Ownership, ARestoreFillsADirectoryThatWasMadeForIt) {
  const std::string source = Fill(scratch_ / "source", {R"({"op":"createMv","mv":"v"})"});
  Succeed({"export", source, "-o", scratch_ / "b.bundle"});
  mkdir((store_ + "/lost+found").c_str(), 0700);
  const journal::Attributes before = Must(journal::Stat({}, store_));
  Succeed({"restore", scratch_ / "b.bundle", store_});
  EXPECT_EQ(Must(journal::Stat({}, store_)).id, before.id);
  EXPECT_EQ(Must(journal::Stat({}, store_)).mode, before.mode);
  EXPECT_EQ(DumpOf(store_), DumpOf(source));
  ExpectAllIsTheServices();
  Serve();
  EXPECT_THAT(Refusal({"restore", scratch_ / "b.bundle", store_}),
              testing::HasSubstr("not an empty"));
}

TEST_F(Ownership, TheGroupReadsOldAndNewFilesOnlyWhileItIsAllowedTo) {
  Serve();
  EXPECT_EQ(As(kMonitor, {"info", store_}).exit, 5);
  EXPECT_EQ(As(kService, {"settings", store_, "--readable-by", "group"}).exit, 0);
  for (int round = 0; round < 3; ++round) {
    for (const char* command : {"info", "verify", "settings"})
      EXPECT_EQ(As(kMonitor, {command, store_}).err, "") << command;
    Serve();
  }
  EXPECT_EQ(As(kMonitor, {"checkpoint", store_}).exit, 5);
  Succeed({"settings", store_, "--readable-by", "owner"});
  Serve();
  EXPECT_EQ(As(kMonitor, {"info", store_}).exit, 5);
  ExpectAllIsTheServices();
}

TEST_F(Ownership, OnlyTheOwnerCommitsThroughTheSocketAndTheGroupReadsIfItMay) {
  Serve();
  const std::string commit = R"({"op":"upgrade","level":3})";
  for (const std::string readers : {"owner", "group"}) {
    Succeed({"settings", store_, "--readable-by", readers});
    EXPECT_EQ(Must(journal::Stat({}, store_)).group, kGroup);
    const auto server = StartServer(store_);  // As root.
    EXPECT_EQ(Must(journal::Stat({}, store_ + "/socket")).owner, kService);
    EXPECT_EQ(As(kService, {"apply", store_}, commit).exit, 0);
    const Ran info = As(kMonitor, {"info", store_});
    EXPECT_EQ(info.exit, readers == "group" ? 0 : 5);
    EXPECT_EQ(info.out.find("is healthy") != std::string::npos, readers == "group");
    for (const char* command : {"apply", "checkpoint", "upgrade"}) {
      EXPECT_EQ(As(kMonitor, {command, store_}, commit).exit, readers == "group" ? 2 : 5)
          << command;
    }
    // The peer's identity counts, even if the socket is opened up.
    chmod(store_.c_str(), 0750);
    chmod((store_ + "/socket").c_str(), 0666);
    EXPECT_THAT(As(kMonitor, {"apply", store_}, commit).err, testing::HasSubstr("owner"));
    server->Kill(SIGTERM);
    EXPECT_EQ(server->Wait(), 0);
  }
  EXPECT_THAT(Succeed({"dump", store_}), testing::StartsWith("index 3,"));
}

}  // namespace
}  // namespace epochal::test
