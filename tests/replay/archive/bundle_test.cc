#include "epochal/bundle.h"

#include <filesystem>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "epochal/store.h"
#include "journal/checksum.h"
#include "replay/archive/bundle/reader.h"
#include "tests/support/generator.h"
#include "tests/support/json.h"
#include "tests/support/mock_server.h"
#include "tests/support/needs.h"

namespace epochal::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Bundles : public testing::Test {
 protected:
  // Table "t" with so many keys, and "small" with one. Its writer stays open.
  std::unique_ptr<Store> Wide(const std::string& directory, int keys, int64_t odd_value = 1) {
    auto wide = Must(Store::Create(directory));
    AddSegment segment{.table = "t", .segment = "s"};
    for (int i = 0; i < keys; ++i)
      segment.records.Add({fmt::format("{:016}", i), i == 7 ? odd_value : 1});
    for (const char* table : {"t", "small"}) Must(wide->Commit(CreateTable{.table = table}));
    Must(wide->Commit(segment));
    Must(
        wide->Commit(AddSegment{.table = "small", .segment = "s", .records = {{"k", int64_t{1}}}}));
    return wide;
  }

  const replay::Scratch scratch;
  const std::string store = scratch / "store";
  const std::string bundle = scratch / "bundle";
  const std::string restored = scratch / "restored";
};

TEST_F(Bundles, OneHoldsTheWholeStateAndItsStoreGoesOn) {
  const std::vector<std::string> lines = AcceptedOperations(5, 400);
  Fill(store, {lines.begin(), lines.begin() + 300});
  const Json exported = JsonOf({"export", store, "-o", bundle});
  EXPECT_EQ(DumpOf(bundle), DumpOf(store));
  EXPECT_EQ(Succeed({"dump", "-", "--json", "--keys"}, ReadFile(bundle)), DumpOf(store));
  const Json dump = JsonOf({"dump", store});
  for (const auto& [option, kind] : {std::pair("--table", "tables"), std::pair("--mv", "mvs")}) {
    for (const auto& each : dump[kind].items()) {
      EXPECT_EQ(JsonOf({"dump", bundle, option, each.key(), "--keys"}),
                JsonOf({"dump", store, option, each.key(), "--keys"}));
    }
  }
  Succeed({"verify", bundle});
  fs::create_directory(restored);
  EXPECT_EQ(JsonOf({"restore", bundle, restored + "/"})["stateHash"], exported["stateHash"]);
  EXPECT_THAT(Refusal({"restore", bundle, restored}), HasSubstr("not an empty directory"));
  Fill(restored, {lines.begin() + 300, lines.end()});
  EXPECT_EQ(DumpOf(restored), DumpsAlong(lines).back());
  Succeed({"verify", restored});
}

TEST_F(Bundles, AnEmptyStoreKeepsItsLevel) {
  Succeed({"init", store, "--level", "1"});
  Must(archive::Export(store, bundle));
  Must(archive::Restore(bundle, restored));
  EXPECT_EQ(DumpOf(restored), DumpOf(store));
}

TEST_F(Bundles, EveryFlippedByteIsNoticedOrMakesNoDifference) {
  Succeed({"export", Fill(store, AcceptedOperations(2, 25)), "-o", bundle});
  const std::string sound = ReadFile(bundle);
  const std::string dump = DumpOf(store);
  const uint64_t header_bytes = Must(archive::HeaderSize(sound, sound.size(), ""));
  for (size_t at = 0; at < sound.size(); at += kSanitized ? 17 : 3) {
    std::string bytes = sound;
    bytes[at] ^= 1 << at % 8;
    WriteFile(bundle, bytes);
    const auto opened = archive::Bundle::Open(bundle, {});
    const auto state = opened.ok() ? (*opened)->LoadAudited() : opened.status();
    // A zstd frame has bits that mean nothing.
    ASSERT_TRUE(state.ok() ? at < header_bytes && Dump(*state) == dump
                           : absl::IsDataLoss(state.status()))
        << at;
  }
  WriteFile(bundle, sound.substr(0, sound.size() - 1) + static_cast<char>(~sound.back()));
  EXPECT_EQ(Epochal({"verify", bundle}).exit, 3);
  Refusal({"dump", bundle, "--keys"}, "", 3);
  Refusal({"restore", bundle, restored}, "", 3);
  EXPECT_FALSE(fs::exists(restored) || fs::exists(restored + ".epochal-restore"));
}

TEST_F(Bundles, OneThatLacksAFileOrIsNewerIsRefused) {
  Succeed({"export", Fill(store, AcceptedOperations(2, 25)), "-o", bundle});
  std::string bytes = ReadFile(bundle);
  const archive::Layout layout = Must(archive::ParseHeader(bytes, bytes.size(), ""));
  std::vector<archive::NewFile> files;
  for (const auto& file : layout.files)
    files.push_back({file.name, {std::string_view(bytes).substr(file.offset, file.size)}});
  files.pop_back();
  Must(archive::WriteSegmentFile(bundle, files));
  EXPECT_THAT(Refusal({"dump", bundle}, "", 3), HasSubstr("not those that it was written with"));
  Must(archive::WriteSegmentFile(bundle, {}));
  EXPECT_THAT(Refusal({"dump", bundle}), HasSubstr("no bundle"));

  const uint64_t seal = layout.files[*layout.Find("bundle")].offset;
  ++bytes[seal + 16];
  bytes.replace(
      seal, 8,
      journal::BytesOf(journal::Checksum(bytes.substr(seal + 8, journal::kBlockBytes - 8))));
  WriteFile(bundle, bytes);
  EXPECT_THAT(Refusal({"restore", bundle, restored}, "", 4), HasSubstr("too new"));
}

TEST_F(Bundles, OfARemoteOneOnlyWhatIsNeededIsFetched) {
  NEEDS_PROGRAM("nginx");
  tools::Nginx nginx;
  const auto writer = Wide(store, 600'000);
  Wide(scratch / "other", 600'000, 2);
  const uint64_t size = JsonOf({"export", store, "-o", nginx.Url("b")})["bytes"];
  nginx.TakeTraffic();
  EXPECT_THAT(Epochal({"diff", scratch / "other", nginx.Url("b")}).out,
              HasSubstr("\"0000000000000007\""));
  EXPECT_LT(nginx.TakeTraffic().bytes, size / 50);
  EXPECT_EQ(JsonOf({"dump", nginx.Url("b"), "--table", "small", "--keys"}),
            JsonOf({"dump", store, "--table", "small", "--keys"}));
  EXPECT_LT(nginx.TakeTraffic().bytes, 80'000);
  Succeed({"get", nginx.Url("b"), "--table", "t", "--key", "0000000000000007"});
  EXPECT_LT(nginx.TakeTraffic().bytes, size / 50);

  const Snapshot remote = Must(archive::OpenBundle(nginx.Url("b")));
  EXPECT_EQ(Must(remote.FindKey("t", 0, "0000000000000009"))->doc, 9U);
  EXPECT_EQ(Must(remote.GetStateHash()), Must(writer->GetStateHash()));
  EXPECT_LT(nginx.TakeTraffic().bytes, size / 50);
  KeyCursor cursor = Must(remote.ScanKeys("t", 0));
  uint64_t keys = 0;
  while (Must(cursor.Next())) ++keys;
  EXPECT_EQ(keys, 600'000U);

  // A cache never stands in for a bundle that has been replaced.
  Succeed({"dump", nginx.Url("b"), "--cache", scratch / "cache"});
  Must(writer->Commit(DropTable{"t"}));
  Succeed({"export", store, "-o", nginx.Url("b")});
  EXPECT_EQ(JsonOf({"dump", nginx.Url("b"), "--cache", scratch / "cache"})["index"], 5);
}

TEST_F(Bundles, AMisplacedPathDamagesNothingAndShowsNoSecret) {
  Succeed({"export", Fill(store, AcceptedOperations(2, 25)), "-o", bundle});
  for (const char* command : {"export", "report"}) {
    for (const char* file : {"/mark", "/journal/00000000000000000001.log"}) {
      EXPECT_THAT(Refusal({command, store, "-o", store + file}), HasSubstr("files of a store"));
    }
  }
  const std::string url = "http://u:hush@127.0.0.1:1/b?hush";
  for (const auto& command : std::vector<std::vector<std::string>>{{"info", url},
                                                                   {"restore", bundle, url},
                                                                   {"apply", store, url},
                                                                   {"report", store, "-o", url}}) {
    EXPECT_THAT(Refusal(command),
                testing::AllOf(HasSubstr("not a URL"), testing::Not(HasSubstr("hush"))));
  }
  fs::create_directory(restored);
  EXPECT_EQ(RunProgram({"env", "-C", restored, EpochalPath(), "restore", bundle, "."}).err, "");
  EXPECT_EQ(DumpOf(restored), DumpOf(store));
}

TEST_F(Bundles, ARestoreThatIsKilledKeepsWhatASlowRequestHadBrought) {
  NEEDS_PROGRAM("nginx");
  tools::Nginx nginx("location /slow/ { alias root/; limit_rate 200k; }");
  Wide(store, 40'000);
  Must(archive::Export(store, nginx.root() + "/b"));
  const auto files_marked = [this] {
    int marked = 0;
    std::error_code ignored;
    for (fs::recursive_directory_iterator at(restored + ".epochal-restore", ignored), end;
         at != end; at.increment(ignored)) {
      if (at->path().extension() != ".header") continue;
      const std::string bytes = ReadFile(at->path());
      for (const uint8_t byte : bytes.substr(Must(archive::HeaderSize(bytes, bytes.size(), ""))))
        marked += std::popcount(byte);
    }
    return marked;
  };
  const auto restore =
      Must(tools::Process::Start({EpochalPath(), "restore", nginx.Url("slow/b"), restored}, {}));
  tools::WaitUntil("the first pages", [&] { return fs::exists(restored) || files_marked() >= 9; });
  restore->Kill();
  EXPECT_EQ(restore->Wait(), 128 + SIGKILL);
  EXPECT_THAT(files_marked(), testing::AllOf(testing::Ge(9), testing::Lt(30)));
  EXPECT_FALSE(fs::exists(restored));
}

TEST_F(Bundles, AnInterruptedRestoreLeavesNoStoreAndResumes) {
  Wide(store, 20'000);
  Must(archive::Export(store, bundle));
  const std::string bytes = ReadFile(bundle);
  std::atomic<size_t> reach = bytes.size() * 3 / 4;
  std::atomic<size_t> sent = 0;
  MockServer server([&](MockServer::Request& request) {
    const std::string& range = request.headers["range"];
    const size_t first = std::stoul(range.substr(6));
    const std::string body =
        bytes.substr(first, std::stoul(range.substr(range.find('-') + 1)) + 1 - first);
    const std::string reply =
        MockServer::Reply(206,
                          fmt::format("Content-Range: bytes {}-{}/{}\r\n", first,
                                      first + body.size() - 1, bytes.size()),
                          body);
    sent += body.size();
    return reply.substr(
        0,
        reply.size() - std::min(body.size(), std::max<size_t>(first + body.size(), reach) - reach));
  });
  EXPECT_EQ(ErrorOf(archive::Restore(server.Url("/b"), restored, {.attempts = 1}).status()),
            Error::kIo);
  EXPECT_FALSE(fs::exists(restored));
  reach = bytes.size();
  sent = 0;
  fs::create_directories(restored + ".epochal-restore/store/journal/left-by-a-crash");
  Succeed({"restore", server.Url("/b"), restored});
  EXPECT_LT(sent, bytes.size() / 3);
  EXPECT_TRUE(DumpOf(restored) == DumpOf(store));
  EXPECT_FALSE(fs::exists(restored + ".epochal-restore"));
}

}  // namespace
}  // namespace epochal::test
