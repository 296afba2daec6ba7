// What a store leaves alone in its host's process.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <future>

#include <gtest/gtest.h>

#include "epochal/store.h"
#include "replay/directory/scratch.h"
#include "tests/support/basics.h"
#include "tests/support/servers/servers.h"

namespace epochal::test {
namespace {

int64_t ThreadCount() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

// Returns once the store's own threads have flushed a row.
void FlushARow(Store& store) {
  Must(store.Commit(Atomic{{CreateTable{"rows"}, StartConsuming{"rows", 0, "s"}}}));
  const uint64_t index =
      Must(Must(store.provisional().OpenRowWriter("rows", 0, "s")).Add({"k", 1})).index();
  tools::WaitUntil("the flush", [&] { return Must(store.GetIndex()) == index; });
}

// Opens, commits, reads, checkpoints and recovers.
void LiveALife() {
  const replay::Scratch scratch;
  const Options quiet{.create_if_missing = true, .logger = [](Severity, std::string_view) {}};
  auto store = Must(Store::Open(scratch.path(), quiet));
  FlushARow(*store);
  Must(store->Commit(Atomic{{CreateTable{.table = "t", .rewindable = true},
                             AddSegment{"t", 0, "s", NumberedRecords(0, 20'000)}, TakeSnapshot{"t"},
                             CreateMv{.mv = "v", .base_tables = {"t"}}}}));
  Must(Must(store->StartRefresh({"v", "task"}, [] {
         return PartitionSources{{"p", {}}};
       })).Rebuild({"p"}, {}));
  Must(store->Checkpoint());
  Must(store->Commit(ReplaceSegment{"t", 0, "s", NumberedRecords(0, 10'000)}));
  Must(store->AdmitQuery({"t"}));
  const uint64_t hash = Must(store->GetStateHash());
  store.reset();
  EXPECT_EQ(Must(Must(Store::Open(scratch.path()))->GetStateHash()), hash);
}

TEST(Guest, HandlesIgnoresAndBlocksNoSignal) {
  const auto dispositions = [] {
    std::string lines;
    for (const std::string& line : SplitLines(ReadFile("/proc/thread-self/status"))) {
      if (line.starts_with("SigCgt") || line.starts_with("SigIgn") || line.starts_with("SigBlk"))
        lines += line;
    }
    return lines;
  };
  std::async(std::launch::async, [] {
  }).get();  // The C library takes a signal with the first thread.
  const std::string before = dispositions();
  ASSERT_NE(before, "");
  const replay::Scratch scratch;
  const auto open = Must(Store::Create(scratch.path()));
  LiveALife();
  EXPECT_EQ(dispositions(), before);
}

TEST(Guest, RunsOnAStackOf64KiB) {
  if (kSanitized) GTEST_SKIP() << "a sanitizer enlarges every frame";
  pthread_attr_t small;
  pthread_attr_init(&small);
  ASSERT_EQ(pthread_attr_setstacksize(&small, 64 << 10), 0);
  pthread_attr_setguardsize(&small, 1 << 20);  // So that no large frame reaches past it.
  pthread_t thread{};
  const auto live = [](void* /*nothing*/) -> void* {
    LiveALife();
    return nullptr;
  };
  ASSERT_EQ(pthread_create(&thread, &small, live, nullptr), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&small);
}

TEST(Guest, AHundredStoresShareAFewThreadsThatEndWithThem) {
  std::async(std::launch::async, [] {}).get();  // A sanitizer may add a thread to the first.
  const int64_t before = ThreadCount();
  const replay::Scratch scratch;
  std::vector<std::unique_ptr<Store>> stores;
  for (int i = 0; i < 100; ++i) {
    FlushARow(*stores.emplace_back(
        Must(Store::Create(scratch / std::to_string(i), {.min_checkpoint_bytes = 0}))));
  }
  EXPECT_LE(ThreadCount(), before + 36);
  stores.clear();
  tools::WaitUntil("the threads' end", [&] { return ThreadCount() <= before; });
}

TEST(Guest, AForkedChildCanOpenAStoreOfItsOwn) {
  if (kSanitized) GTEST_SKIP() << "a sanitizer allows no threads after such a fork";
  const replay::Scratch scratch;
  const auto parents = Must(Store::Create(scratch / "parent"));
  const pid_t child = fork();
  if (child == 0) {
    FlushARow(*Must(Store::Create(scratch / "child")));
    _exit(0);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace epochal::test
