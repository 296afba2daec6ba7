// What checksums cannot see: a state that was wrong when it was written.
#include "state/audit.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <xxhash.h>

#include "base/errors.h"
#include "tests/support/basics.h"

namespace epochal::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Audit : public testing::Test {
 protected:
  // "a" lives in the sealed segment 0. "b" has moved from there to the consuming segment 1.
  Audit() {
    sound.level = kNewestLevel;
    for (
        const char* line :
        {R"({"op":"createMv","mv":"v","baseTables":["t"]})",
         R"({"op":"createTable","table":"t","rewindable":true})",
         R"({"op":"addSegment","table":"t","segment":"s0","records":[{"key":"a","value":1},{"key":"b","value":1}]})",
         R"({"op":"startConsuming","table":"t","segment":"s1"})",
         R"({"op":"addRecords","table":"t","segment":"s1","records":[{"key":"b","value":2}]})"}) {
      Must(ApplyLine(line, sound));
    }
  }

  static state::Partition& PartitionOf(state::State& state) {
    return state.tables["t"].Mutable().partitions[0U].Mutable();
  }

  static void Place(state::KeyMap& map, std::string_view key, state::SegmentId segment) {
    map.Set(map.Find(key, map.Hash(key)), key, map.Hash(key), {{1, {}}, segment});
  }

  state::State sound;
};

TEST_F(Audit, NamesWhatIsOutOfStepWithTheKeys) {
  const std::vector<std::pair<const char*, void (*)(state::Partition&)>> cases = {
      {"key \"a\" has doc 0", [](state::Partition& p) { p.segments.Mutable(0).valid.Remove(0); }},
      {"bitmaps disagree", [](state::Partition& p) { p.segments.Mutable(0).tombstones.Add(0); }},
      {"counts of segment \"s1\"", [](state::Partition& p) { ++p.segments.Mutable(1).key_count; }},
      {"counts of segment \"s0\"",
       [](state::Partition& p) { p.segments.Mutable(0).previous_count = 0; }},
      {"the digest", [](state::Partition& p) { p.digest.Mutable().buckets[7] ^= 1; }},
      {"impossible previous location", [](state::Partition& p) { Place(p.previous, "a", 0); }},
      {"unknown segment 9", [](state::Partition& p) { Place(p.keys, "c", 9); }},
      {"nothing replaces", [](state::Partition& p) { p.segments.Add({.name = "s0"}); }},
      {"is misplaced", [](state::Partition& p) { p.keys.Set({}, "c", p.keys.Hash("d"), {}); }}};
  Must(state::Audit(sound));
  for (const auto& [complaint, spoil] : cases) {
    state::State spoilt = sound;
    spoil(PartitionOf(spoilt));
    const absl::Status audit = state::Audit(spoilt);
    EXPECT_EQ(ErrorOf(audit), Error::kDamaged) << complaint;
    EXPECT_THAT(std::string(MessageOf(audit)), HasSubstr(complaint));
  }
  sound.dependents = {};
  EXPECT_THAT(std::string(MessageOf(state::Audit(sound))), HasSubstr("the index of base tables"));
}

TEST_F(Audit, AStoredPageIsCheckedBeforeItsFirstUse) {
  const state::Page& page = *PartitionOf(sound).keys.pages()[0];
  const auto use = [](state::PageShape shape, const std::string& bytes) {
    const uint64_t checksum = XXH3_64bits(bytes.data(), bytes.size());
    const std::string value = std::string(schema::BytesOf({&checksum, 1})) + bytes;
    const auto source = std::make_shared<state::PageSource>();
    state::KeyMap(false, 0, {state::Cow<state::Page>::Make(shape, false, value, source)})
        .ForEach([](state::Entry /*entry*/) {});
  };
  const auto complains = [](const char* what) { return ThrowsMessage<Damage>(HasSubstr(what)); };
  const std::string bytes(page.bytes());
  use(page.shape(), bytes);
  EXPECT_THAT([&] { use(page.shape(), bytes.substr(0, bytes.size() - 1)); },
              complains("does not fit"));
  state::PageShape shape = page.shape();
  --shape.keys;
  EXPECT_THAT([&] { use(shape, bytes); }, complains("what its counts say"));
  shape = page.shape();
  shape.prefix = 1;
  EXPECT_THAT([&] { use(shape, bytes); }, complains("out of order"));
}

TEST_F(Audit, AStoredBitmapHasWholeBlocksInOrder) {
  const std::vector<uint64_t> words(size_t{2} * state::DocBitmap::kBlockWords);
  using Blocks = std::vector<uint32_t>;
  EXPECT_TRUE(state::DocBitmap::From(Blocks{0, 5}, words));
  for (const Blocks& blocks : {Blocks{0}, Blocks{5, 0}, Blocks{5, 5}, Blocks{0, 1 << 19}})
    EXPECT_FALSE(state::DocBitmap::From(blocks, words));
}

TEST_F(Audit, ASegmentTakesNoMoreDocsThanAnEntryCanName) {
  PartitionOf(sound).segments.Mutable(1).doc_count = kMaxCount;
  const auto added = ApplyLine(
      R"({"op":"addRecords","table":"t","segment":"s1","records":[{"key":"c","value":2}]})", sound);
  EXPECT_EQ(ErrorOf(added.status()), Error::kLimit);
}

}  // namespace
}  // namespace epochal::test
