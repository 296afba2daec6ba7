// The mapper and its cache: what is requested, and what survives.
#include <filesystem>
#include <future>
#include <latch>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "replay/archive/v10/mapper.h"
#include "tests/replay/archive/sample.h"
#include "tests/support/command_line.h"
#include "tests/support/simulated_disk.h"

namespace epochal::test {
namespace {

using archive::Fault;
using archive::Mapper;
using archive::SegmentFile;
using Ranges = std::vector<std::pair<uint64_t, uint64_t>>;

class Cache : public testing::Test {
 protected:
  std::unique_ptr<SegmentFile> Open(const archive::FetchOptions& options = {}) {
    return Must(SegmentFile::Open(source, scratch.path(), "s", options));
  }

  // Counted from the start of "b".
  Ranges Fetch(SegmentFile& file, const std::vector<std::string>& names) {
    Ranges ranges;
    source->before_read = [&](uint64_t offset, uint64_t size) {
      ranges.emplace_back(offset - sample.header_bytes - kFar, size);
      return absl::OkStatus();
    };
    Must(file.Fetch(names));
    source->before_read = {};
    return ranges;
  }

  void ExpectAll(SegmentFile& file) const {
    for (const auto& [name, content] : sample.contents)
      EXPECT_TRUE(Must(file.Map(name)).bytes == content) << name;
  }

  //                   a     b   c  d   e   f    g   h
  const Sample sample{{kFar, 10, 0, 20, 30, 500, 40, 50}, {.container_bytes = kFar + 600}};
  std::shared_ptr<MemorySource> source = std::make_shared<MemorySource>(sample.bytes);
  const replay::Scratch scratch;
};

TEST_F(Cache, NearFilesOfOneContainerShareARequest) {
  const auto file = Open({.merge_gap = 100, .parallel = 1});
  EXPECT_EQ(Fetch(*file, {"h", "g", "c", "b", "e", "b"}), (Ranges{{0, 60}, {560, 40}, {600, 50}}));
  EXPECT_TRUE(file->IsCached("d"));
  EXPECT_FALSE(file->IsCached("f"));
  const std::string header = ReadFile(scratch / "s.header");
  EXPECT_EQ(header, sample.bytes.substr(0, sample.header_bytes) + static_cast<char>(0b11011110));
  EXPECT_EQ(ReadFile(scratch / "s.container.00000").substr(kFar, 10), sample.contents.at("b"));
}

TEST_F(Cache, ARequestBridgesNothingThatIsPresentAndHasAGreatestSize) {
  const auto file = Open({.request_bytes = 535, .parallel = 1});
  Fetch(*file, {"d"});
  EXPECT_EQ(Fetch(*file, {"b", "e", "f", "g"}), (Ranges{{0, 10}, {30, 530}, {560, 40}}));
}

TEST_F(Cache, EmptyAndUnknownFilesCostNoRequest) {
  const auto file = Open();
  EXPECT_TRUE(Must(file->Map("c")).bytes.empty());
  EXPECT_EQ(ErrorOf(file->Map("z").status()), Error::kNotFound);
  EXPECT_EQ(source->traffic().requests, 1);
  EXPECT_THAT(ReadTree(scratch.path()),
              testing::ElementsAre(testing::Key("s.header"), testing::Key("s.lock/lock"),
                                   testing::Key("s.version")));
}

TEST_F(Cache, AWarmOneNeedsNoSourceAndViewsShareItsMemory) {
  ExpectAll(*Open());
  source = std::make_shared<MemorySource>("");
  const auto file = Open();
  ExpectAll(*file);
  EXPECT_EQ(source->traffic().requests, 0);
  EXPECT_EQ(Must(file->Map("b")).bytes.end(), Must(file->Map("d")).bytes.begin());
}

TEST_F(Cache, DamageToItsFilesCostsOnlyAnotherFetch) {
  const std::vector<std::function<void(std::string&)>> harms = {
      [](std::string& bytes) { bytes.pop_back(); }, [](std::string& bytes) { bytes += '\xff'; },
      [](std::string& bytes) { bytes.clear(); },
      [](std::string& bytes) { bytes[bytes.size() / 2] ^= 1; }};
  for (const std::string name : {"s.header", "s.version", "s.container.00000"}) {
    // The format has no checksums, so a container's content is taken on trust.
    for (size_t i = 0; i <= (name.ends_with('0') ? 3 : 4); ++i) {
      ExpectAll(*Open());
      std::string bytes = ReadFile(scratch / name);
      std::filesystem::remove(scratch / name);
      if (i > 0) {
        harms[i - 1](bytes);
        WriteFile(scratch / name, bytes);
      }
      EXPECT_FALSE(Open()->IsCached("f")) << name << i;
      Must(Open()->Map("b"));
      ExpectAll(*Open());
    }
  }
}

TEST_F(Cache, VersionsNeverMixAndViewsOutliveEverything) {
  const archive::View view = Must(Open()->Map("f"));
  const Sample other({kFar, 10, 0, 20, 30, 500, 40, 50}, {.container_bytes = kFar + 600}, 2);
  source = std::make_shared<MemorySource>(other.bytes, "2");
  EXPECT_EQ(archive::FaultOf(Open()->Map("g").status()), Fault::kChanged);
  EXPECT_FALSE(Open()->IsCached("g"));
  const auto file = Open({.revalidate = true});
  const archive::View newer = Must(file->Map("f"));
  Must(file->Evict(0));
  EXPECT_FALSE(file->IsCached("f"));
  EXPECT_FALSE(std::filesystem::exists(scratch / "s.container.00000"));
  EXPECT_EQ(Must(file->Map("g")).bytes, other.contents.at("g"));
  EXPECT_EQ(view.bytes, sample.contents.at("f"));
  EXPECT_EQ(newer.bytes, other.contents.at("f"));
}

TEST_F(Cache, CallersShareADownloadAndOtherFilesDoNotWait) {
  const auto file = Open();
  std::latch entered(1);
  std::latch released(1);
  std::atomic<int> downloads = 0;
  source->before_read = [&](uint64_t /*offset*/, uint64_t size) {
    if (size != 500) return absl::OkStatus();
    if (++downloads == 1) entered.count_down();
    released.wait();
    return absl::OkStatus();
  };
  std::vector<std::future<archive::View>> callers;
  callers.push_back(std::async(std::launch::async, [&] { return Must(file->Map("f")); }));
  entered.wait();
  // Each plans for "f" before its own file arrives, so the wait below forces the overlap.
  for (const char* own : {"b", "d", "h"}) {
    callers.push_back(std::async(std::launch::async, [&file, own] {
      Must(file->Fetch(std::vector<std::string>{own, "f"}));
      return Must(file->Map("f"));
    }));
    while (!file->IsCached(own)) std::this_thread::yield();
  }
  EXPECT_EQ(Must(file->Map("g")).bytes, sample.contents.at("g"));
  released.count_down();
  for (auto& caller : callers) EXPECT_EQ(caller.get().bytes, sample.contents.at("f"));
  EXPECT_EQ(downloads, 1);
}

TEST_F(Cache, RequestsRunInParallel) {
  const auto file = Open({.merge_gap = 0, .parallel = 3});
  std::latch together(3);
  source->before_read = [&together](uint64_t /*offset*/, uint64_t /*size*/) {
    together.arrive_and_wait();
    return absl::OkStatus();
  };
  EXPECT_TRUE(file->Fetch(std::vector<std::string>{"b", "e", "g"}).ok());
}

TEST_F(Cache, ASecondProcessIsTurnedAwayAndChangesNothing) {
  WriteFile(scratch / "s", sample.bytes);
  const std::vector<std::string> where = {scratch / "s", "--cache", scratch / "root"};
  Succeed({"segment", "cat", where[0], "b", where[1], where[2]});
  const std::string directory = std::filesystem::directory_iterator(scratch / "root")->path();
  const auto file = Must(SegmentFile::Open(source, directory, "s"));
  const auto before = ReadTree(directory);
  for (const char* command : {"fetch", "evict"}) {
    EXPECT_THAT(Refusal({"segment", command, where[0], where[1], where[2]}, "", 5),
                testing::HasSubstr("cache in use"));
  }
  EXPECT_TRUE(ReadTree(directory) == before);
  EXPECT_EQ(archive::FaultOf(SegmentFile::Open(source, directory, "s").status()),
            Fault::kCacheInUse);
  EXPECT_TRUE(SegmentFile::Open(source, directory, "external").ok());
}

// Across NFS, only the lock on a regular file is seen.
TEST_F(Cache, IsHeldByALockOnAFileToo) {
  Must(SegmentFile::Open(source, scratch / "c", "s"));
  const auto lock =
      Must(journal::File::Open({}, scratch / "c/s.lock/lock", journal::File::Mode::kCreate));
  ASSERT_TRUE(Must(lock.TryLock()));
  const absl::Status refusal = SegmentFile::Open(source, scratch / "c", "s").status();
  EXPECT_EQ(archive::FaultOf(refusal), Fault::kCacheInUse);
  EXPECT_EQ(ReasonOf(refusal), Reason::kLocked);
}

// On the simulated disk: two versions with one header, so that only the order of syncs keeps them
// apart.
class CacheCuts : public testing::Test {
 protected:
  absl::StatusOr<std::unique_ptr<Mapper>> Open(SimulatedDisk& disk, int version,
                                               bool whole = false) const {
    const auto source =
        std::make_shared<MemorySource>(samples[version].bytes, std::to_string(version));
    if (whole)
      source->before_read = [](uint64_t, uint64_t) {
        return archive::MakeFault(Fault::kNoRanges, "");
      };
    return Mapper::Open(disk, source, disk.PathOf("cache"), "s",
                        {.merge_gap = 0, .parallel = 1, .revalidate = true, .allow_whole = whole});
  }

  // Goes on after errors, as a host would. What it is given must be right.
  void Work(SimulatedDisk& disk, bool whole = false) const {
    for (const int version : {0, 1}) {
      const auto mapper = Open(disk, version, whole);
      if (!mapper.ok()) continue;
      for (const size_t file : {0, 2, 3, 1, 3, 2, 0}) {
        const absl::StatusOr<archive::View> view = (*mapper)->Map(file);
        Require(view.ok() ? view->bytes == samples[version].files[file].pieces[0]
                          : ErrorOf(view.status()) == Error::kIo,
                "a view has other bytes");
        if (file == 1) (*mapper)->Evict(1).IgnoreError();
      }
    }
  }

  void Check(const DiskState& state) const {
    for (const int version : {0, 1}) {
      SimulatedDisk disk(state);
      const auto mapper = Must(Open(disk, version));
      for (size_t file = 0; file < 4; ++file) {
        Require(Must(mapper->Map(file)).bytes == samples[version].files[file].pieces[0],
                "a bit outlived its bytes");
      }
    }
  }

  void CheckCuts(const DiskState& state) {
    for (const Loss loss : {Loss::kAll, Loss::kNone, Loss::kSomeChanges, Loss::kSomeChanges,
                            Loss::kSomeChanges, Loss::kSomeSectors}) {
      Check(state.AfterPowerCut(loss, random));
    }
  }

  // A cut before each step that changes anything. Returns what a kill would leave at each.
  std::vector<DiskState> CutEverywhere(const DiskState& start, bool whole = false,
                                       std::string_view ignored = "") {
    std::vector<DiskState> states;
    SimulatedDisk disk(start);
    disk.SetHook([&](const Step& step) {
      if (step.changes) states.push_back(disk.state());
      return step.Name() == ignored ? SimulatedDisk::kIgnored : 0;
    });
    Work(disk, whole);
    for (const DiskState& state : states) CheckCuts(state);
    return states;
  }

  const std::array<Sample, 2> samples = {
      Sample({700, 700, 700, 700}, {.container_bytes = 1400}, 1),
      Sample({700, 700, 700, 700}, {.container_bytes = 1400}, 2)};
  Random random{1};
};

TEST_F(CacheCuts, NoBitOutlivesItsBytes) {
  const std::vector<DiskState> killed = CutEverywhere({});
  CutEverywhere({}, /*whole=*/true);
  for (size_t i = 0; i < killed.size(); i += kSanitized ? 29 : 5) CutEverywhere(killed[i]);
}

TEST_F(CacheCuts, WithoutASyncOneWould) {
  for (const char* sync :
       {"Sync cache/s.container.00001", "Sync cache/s.header", "SyncDirectory cache"}) {
    const auto try_often = [&] {
      for (int i = 0; i < 20; ++i) CutEverywhere({}, false, sync);
    };
    EXPECT_THROW(try_often(), std::runtime_error) << sync;
  }
}

TEST_F(CacheCuts, AFullOrFailingDiskSetsNoBit) {
  for (const int error : {ENOSPC, EIO}) {
    for (int failing = 0, steps = 1; failing < steps; ++failing) {
      SimulatedDisk disk({}, failing);
      steps = 0;
      disk.SetHook(
          [&](const Step& step) { return step.changes && steps++ == failing ? error : 0; });
      Work(disk);
      CheckCuts(disk.state());
    }
  }
  SimulatedDisk disk;
  const auto mapper = Must(Open(disk, 0));
  Must(mapper->Map(0));
  disk.SetHook([](const Step& step) { return step.call == "Write" ? ENOSPC : 0; });
  EXPECT_EQ(ErrorOf(mapper->Map(1).status()), Error::kIo);
  EXPECT_FALSE(mapper->Has(1));
  EXPECT_EQ(Must(mapper->Map(0)).bytes, samples[0].contents.at("a"));
}

}  // namespace
}  // namespace epochal::test
