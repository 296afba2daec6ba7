// What a host reads in bulk, from a store and from a snapshot.
#include <roaring/roaring.h>

#include <random>
#include <thread>

#include <gmock/gmock.h>

#include "epochal/roaring.h"
#include "epochal/store.h"
#include "replay/directory/layout.h"
#include "replay/directory/scratch.h"
#include "replay/internals.h"
#include "replay/read/lookups.h"
#include "replay/read/roaring.h"
#include "tests/support/basics.h"

namespace epochal::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<uint32_t> DocsIn(const std::string& portable) {
  roaring_bitmap_t* bitmap =
      roaring_bitmap_portable_deserialize_safe(portable.data(), portable.size());
  Require(bitmap != nullptr, "it is no bitmap");
  std::vector<uint32_t> docs(roaring_bitmap_get_cardinality(bitmap));
  roaring_bitmap_to_uint32_array(bitmap, docs.data());
  roaring_bitmap_free(bitmap);
  return docs;
}

std::map<std::string, KeyLocation> Scan(KeyCursor cursor) {
  std::map<std::string, KeyLocation> keys;
  while (Must(cursor.Next()))
    Require(keys.emplace(cursor.key(), cursor.location()).second, "twice");
  Require(!Must(cursor.Next()), "it went on after its end");
  return keys;
}

class BulkReads : public testing::Test {
 protected:
  BulkReads() { Must(store_->Commit(CreateTable{.table = "t", .rewindable = true})); }

  const replay::Scratch scratch_;
  std::unique_ptr<Store> store_ = Must(Store::Create(scratch_.path()));
};

TEST_F(BulkReads, ManyKeysAreFoundWhereEachIsFoundAlone) {
  Must(store_->Commit(AddSegment{"t", 0, "s", NumberedRecords(0, 20'000)}));
  Must(store_->Checkpoint());
  const Snapshot mapped = Must(Snapshot::Open(scratch_.path()));
  for (const size_t count : {0, 1, 129, 9000}) {  // The last are looked up on a copy.
    std::vector<std::string> texts;
    texts.reserve(count);
    for (size_t i = 0; i < count; ++i) texts.push_back("key " + std::to_string(i * 7 % 30'000));
    const std::vector<std::string_view> keys(texts.begin(), texts.end());
    for (const Reads* reads :
         std::vector<const Reads*>{&*store_, &store_->provisional(), &mapped}) {
      const auto found = Must(reads->FindKeys("t", 0, keys));
      ASSERT_EQ(found.size(), count);
      for (size_t i = 0; i < count; ++i) {
        ASSERT_EQ(found[i].has_value(), i * 7 % 30'000 < 20'000);
        ASSERT_EQ(found[i], Must(store_->FindKey("t", 0, keys[i])));
      }
    }
  }
  EXPECT_EQ(ErrorOf(store_->FindKeys("t", 1, {}).status()), Error::kNotFound);
  EXPECT_EQ(ErrorOf(mapped.FindKeys("u", 0, {}).status()), Error::kNotFound);
}

TEST_F(BulkReads, ALookupOfLongValuesLetsCommitsGoOn) {
  Must(store_->Commit(CreateTable{"texts", ComparisonType::kString}));
  const std::string value(60'000, 'v');
  Must(store_->Commit(AddSegment{"texts", 0, "s", {{"k", value}}}));
  const std::vector<std::string_view> keys(100, "k");
  size_t found = 0;
  // The commit would wait for ever if the lookup still had the lock.
  const auto visit = [&](const KeyLocation* at) {
    if (at != nullptr && ++found == 20) Must(store_->Commit(RemoveSegment{"texts", 0, "s"}));
  };
  EXPECT_EQ(Must(replay::FindKeys(replay::Internals::SourceOf(*store_), "texts", 0, keys, visit)),
            3U);
  EXPECT_EQ(found, keys.size());
}

TEST_F(BulkReads, DocsComeAsRoaringBitmaps) {
  Must(
      store_->Commit(AddSegment{"t", 0, "s", {{"a", 1}, {"b", 1, true}, {"c", 1, false, 70'000}}}));
  Must(store_->Commit(StartConsuming{"t", 0, "next"}));
  EXPECT_THAT(DocsIn(Must(store_->GetRoaring("t", 0, "next"))), IsEmpty());
  Must(store_->Commit(AddRecords{"t", 0, "next", {{"a", 2}}}));
  EXPECT_THAT(DocsIn(Must(store_->GetRoaring("t", 0, "s"))), ElementsAre(1, 70'000));
  EXPECT_THAT(DocsIn(Must(store_->GetRoaring("t", 0, "s", DocKind::kQueryable))),
              ElementsAre(70'000));
  EXPECT_THAT(DocsIn(Must(store_->GetRoaring("t", 0, "s", DocKind::kToReload))),
              ElementsAre(0, 1, 70'000));
}

TEST(RoaringOf, GivesTheBytesOfTheListForEachKindOfContainer) {
  std::mt19937 random(1);
  state::DocBitmap docs;
  EXPECT_EQ(replay::RoaringOf(docs), ToRoaring({}));
  // Each size is in two containers, in a run and scattered, and the last container is the highest.
  uint32_t first = 0;
  for (const uint32_t size : {1, 4095, 4096, 4097, 30'000, 65'536}) {
    for (uint32_t doc = 65'536 - size; doc < 65'536; ++doc) docs.Add(first + doc);
    first += 2 * 65'536;
    for (const uint32_t wanted = docs.size() + size; docs.size() < wanted;)
      docs.Add(first + random() % 65'536);
    first += 65'536;
  }
  docs.Add(first);
  docs.Remove(first);  // Leaves an empty block.
  for (uint32_t doc = kMaxCount - 10'000; doc < kMaxCount; doc += 2) docs.Add(doc);
  const std::string bytes = replay::RoaringOf(docs);
  EXPECT_TRUE(DocsIn(bytes) == docs.List());
  EXPECT_TRUE(bytes == ToRoaring(docs.List()));
}

TEST_F(BulkReads, ChangesComeOnlyOnRequestWithALoadsOutcomes) {
  EXPECT_EQ(Must(store_->Commit(AddSegment{"t", 0, "s", {{"a", 5}, {"b", 5}, {"c", 5}}})).changes,
            nullptr);
  const KeysReleased replaced = Must(
      store_->Commit(ReplaceSegment{"t", 0, "s", {{"b", 5}, {"x", 1}, {"x", 2, true}, {"x", 0}}},
                     {.changes = true}));
  EXPECT_THAT(replaced.changes->segments, ElementsAre(DocChanges{"s", true, {}, {}, {0, 1, 2}},
                                                      DocChanges{"s", false, {0, 2}, {2}, {}}));
  const std::vector<RecordOutcome>& outcomes = *replaced.changes->records;
  ASSERT_EQ(outcomes.size(), 4U);
  EXPECT_EQ(outcomes[0].displaced, (KeyLocation{"s", 1, 5, false, /*outgoing=*/true}));
  EXPECT_EQ(outcomes[2].displaced, (KeyLocation{"s", 1, 1}));
  EXPECT_FALSE(outcomes[3].won);
  EXPECT_EQ(outcomes[3].doc, 3U);

  const auto removed =
      Must(store_->provisional().Commit(RemoveSegment{"t", 0, "s"}, {.changes = true}));
  EXPECT_THAT(removed.result().changes->segments,
              ElementsAre(DocChanges{"s", false, {}, {}, {0, 2}}));
}

TEST_F(BulkReads, ASnapshotAndItsCursorOutliveLaterCommitsAndTheStore) {
  Must(store_->Commit(AddSegment{"t", 0, "s", NumberedRecords(0, 5000)}));
  Must(store_->Commit(AddSegment{"t", 0, "u", {{"key 7", 99, true}}}));
  std::optional<Snapshot> snapshot = Must(store_->GetSnapshot());
  const uint64_t hash = Must(store_->GetStateHash());
  Must(store_->Commit(RemoveSegment{"t", 0, "s"}));
  store_.reset();

  EXPECT_EQ(snapshot->index(), 3U);
  EXPECT_EQ(Must(snapshot->GetStateHash()), hash);
  EXPECT_EQ(ErrorOf(snapshot->ScanKeys("t", 4).status()), Error::kNotFound);
  KeyCursor cursor = Must(snapshot->ScanKeys("t", 0));
  snapshot.reset();
  const auto keys = Scan(std::move(cursor));
  EXPECT_EQ(keys.size(), 5000U);
  EXPECT_EQ(keys.at("key 4999"), (KeyLocation{"s", 4999, 4999}));
  EXPECT_EQ(keys.at("key 7"), (KeyLocation{"u", 0, 99, /*deleted=*/true}));
}

TEST_F(BulkReads, AStoreOpensReadOnlyAtAnyIndexBesideItsWriter) {
  Must(store_->Commit(AddSegment{"t", 0, "s", {{"a", 1}}}));
  Must(store_->Checkpoint());
  Must(store_->Commit(AddSegment{"t", 0, "u", {{"a", 2}}}));
  const auto segment_of_a = [](const Snapshot& at) {
    return Must(at.FindKey("t", 0, "a"))->segment;
  };
  EXPECT_EQ(segment_of_a(Must(Snapshot::Open(scratch_.path()))), "u");
  EXPECT_EQ(segment_of_a(Must(Snapshot::Open(scratch_.path(), {.at = 2}))), "s");
  EXPECT_EQ(segment_of_a(Must(Snapshot::OpenImage(replay::ImagePath(scratch_.path(), 2)))), "s");
  EXPECT_THAT(Must(Must(Snapshot::Open(scratch_.path(), {.at = 0})).ListTables()), IsEmpty());
  EXPECT_EQ(ErrorOf(Snapshot::Open(scratch_.path(), {.at = 4}).status()), Error::kInvalid);
  EXPECT_EQ(ErrorOf(Snapshot::Open(scratch_ / "none").status()), Error::kNotFound);
}

// The key's value is the index of the operation that set it, and another partition takes indexes
// too.
TEST_F(BulkReads, AReadHoldsAtTheIndexThatItNames) {
  for (const uint32_t partition : {0, 1}) Must(store_->Commit(StartConsuming{"t", partition, "s"}));
  std::atomic<bool> done = false;
  std::thread writer([&] {
    for (int64_t index = 4; index < 3000; ++index) {
      Must(store_->provisional().Commit(
          AddRecords{"t", index % 3 == 1 ? 0U : 1U, "s", {{"k", index}}}));
    }
    done = true;
  });
  const std::string_view key = "k";
  for (bool last = false; !last;) {
    last = done;
    int64_t value = 1;
    const auto index = static_cast<int64_t>(Must(replay::FindKeys(
        replay::Internals::SourceOf(*store_), "t", 0, {&key, 1}, [&](const KeyLocation* at) {
          if (at != nullptr) value = std::get<int64_t>(at->value);
        })));
    EXPECT_EQ(value, index - (index - 1) % 3);
    EXPECT_LE(index, Must(store_->GetIndex()));
  }
  writer.join();
}

TEST(CompositeKeys, TheyAreJsonArraysAndASinglePartIsItself) {
  EXPECT_EQ(CompositeKey({"eu", "1001"}), R"(["eu","1001"])");
  EXPECT_EQ(CompositeKey({"a\"\\\n", "", "é"}), R"(["a\"\\\u000a","","é"])");
  EXPECT_EQ(CompositeKey({"a\"b"}), "a\"b");
}

}  // namespace
}  // namespace epochal::test
