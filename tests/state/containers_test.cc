#include <map>
#include <numeric>
#include <set>

#include <gtest/gtest.h>

#include "state/cow/cow_map.h"
#include "state/cow/cow_vector.h"
#include "state/mv/numbering.h"
#include "state/upsert/segments/doc_set.h"
#include "tests/support/basics.h"

namespace epochal::test {
namespace {

using Map = std::map<uint64_t, uint64_t>;

Map ContentOf(const state::CowMap<uint64_t, uint64_t>& map) {
  Map content;
  for (const auto& entry : map) {
    EXPECT_TRUE(content.empty() || content.rbegin()->first < entry.first);
    EXPECT_EQ(map.Find(entry.first), &entry.second);
    content.insert(entry);
  }
  EXPECT_EQ(map.size(), content.size());
  return content;
}

TEST(Cow, AssigningBareBracesReleasesTheValue) {
  const auto value = std::make_shared<int>();
  auto cow = state::Cow<std::shared_ptr<int>>::Make(value);
  cow = {};
  EXPECT_EQ(value.use_count(), 1);
}

TEST(CowMap, AgreesWithAnOrderedMapAndLeavesItsCopiesAlone) {
  Random random(1);
  state::CowMap<uint64_t, uint64_t> map;
  Map expected;
  for (int round = 0; round < 20; ++round) {
    const std::pair copy(map, expected);
    const bool shrinking = round % 10 >= 4;
    for (int i = 0; i < 3000; ++i) {
      const uint64_t key = random.Below(2000);
      if (!shrinking) {
        map[key] = expected[key] = random.Word();
      } else if (expected.erase(key) > 0) {
        map.Erase(key);
      }
      ASSERT_EQ(map.FindMutable(key) == nullptr, shrinking);
    }
    ASSERT_EQ(ContentOf(map), expected);
    ASSERT_EQ(ContentOf(copy.first), copy.second);
  }
}

TEST(CowVector, EachCopyKeepsWhatItHad) {
  Random random(1);
  std::vector<std::pair<state::CowVector<uint64_t>, std::vector<uint64_t>>> copies(1);
  for (uint64_t step = 1; step <= 40'000; ++step) {
    if (step % 5000 == 32) copies.push_back(copies.back());
    auto& [tree, plain] = copies.back();
    tree.Grow();
    plain.emplace_back();
    const uint32_t at = random.Below(plain.size());
    tree.Mutable(at) = plain[at] = step;
  }
  for (const auto& [tree, plain] : copies) {
    ASSERT_EQ(tree.size(), plain.size());
    for (uint32_t at = 0; at < plain.size(); ++at) ASSERT_EQ(tree[at], plain[at]);
  }
}

state::DocSet Reloaded(const state::DocSet& docs) {
  const state::Cow<state::DocBitmap> bitmap = docs.Flattened();
  return state::DocSet(state::DocBitmap::From(bitmap->blocks(), bitmap->words()).value());
}

std::vector<uint32_t> Listed(const state::DocSet& docs) {
  std::vector<uint32_t> listed;
  docs.ForEach([&listed](uint32_t doc) { listed.push_back(doc); });
  return listed;
}

TEST(DocSet, EachCopyKeepsWhatItHad) {
  Random random(1);
  state::DocSet docs;
  std::set<uint32_t> expected;
  std::vector<std::pair<state::DocSet, std::vector<uint32_t>>> copies;
  for (int step = 0; step < 5000; ++step) {
    const std::array<uint32_t, 2> some = {static_cast<uint32_t>(random.Below(300)),
                                          static_cast<uint32_t>(300 + random.Below(step + 1) * 9)};
    if (random.OneIn(2)) {
      docs.AddAll(some);
      expected.insert(some.begin(), some.end());
    } else {
      docs.RemoveAll(some);
      for (const uint32_t doc : some) expected.erase(doc);
    }
    ASSERT_EQ(docs.size(), expected.size());
    ASSERT_EQ(docs.Contains(step % 300), expected.contains(step % 300));
    if (random.OneIn(20)) copies.emplace_back(docs, std::vector(expected.begin(), expected.end()));
    if (!random.OneIn(300)) continue;
    for (const auto& [copy, its_docs] : std::exchange(copies, {})) {
      ASSERT_EQ(Listed(copy), its_docs);
      ASSERT_EQ(Listed(Reloaded(copy)), its_docs);
    }
  }
}

TEST(DocSet, AgreesWithAnOrderedSetWhenDocsAreFarApart) {
  Random random(1);
  state::DocSet docs;
  std::set<uint32_t> expected;
  for (int i = 0; i < 20'000; ++i) {
    const uint32_t near = random.Below(9000);
    const uint32_t doc =
        random.OneIn(3) ? kMaxCount - 1 - near : near * (random.OneIn(50) ? 999 : 1);
    ASSERT_EQ(docs.Contains(doc), expected.contains(doc));
    if (random.OneIn(3)) {
      docs.Remove(doc);
      expected.erase(doc);
    } else {
      docs.Add(doc);
      expected.insert(doc);
    }
    ASSERT_EQ(docs.size(), expected.size());
  }
  EXPECT_EQ(Listed(Reloaded(docs)), std::vector(expected.begin(), expected.end()));
}

TEST(DocSet, GivesUpItsEmptyBlocks) {
  std::vector<uint32_t> all(1'000'000);
  std::iota(all.begin(), all.end(), 0);
  for (const bool at_once : {false, true}) {
    state::DocSet docs;
    docs.AddAll(all);
    const std::span<const uint32_t> doomed = std::span(all).first(all.size() - 1);
    if (at_once) {
      docs.RemoveAll(doomed);
    } else {
      for (const uint32_t doc : doomed) docs.Remove(doc);
    }
    EXPECT_LE(docs.Flattened()->blocks().size(), 2U);
    EXPECT_TRUE(docs.Contains(all.back()));
    EXPECT_EQ(docs.size(), 1U);
  }
}

TEST(DocSet, ItsFingerprintFollowsEveryKindOfChange) {
  state::DocSet docs;
  const auto expect_fresh = [&docs] {
    EXPECT_EQ(docs.Fingerprint(), Reloaded(docs).Fingerprint());
  };
  expect_fresh();
  docs.Add(1);
  expect_fresh();
  docs.AddAll(std::vector<uint32_t>{2, 3, 4, 5});
  expect_fresh();
  docs.Remove(2);
  expect_fresh();
  docs.RemoveAll(std::vector<uint32_t>{3, 4});
  expect_fresh();
}

TEST(Numbering, TellsThingsOfOneHashApartAsItGrows) {
  state::Numbering numbering;
  for (const bool first_pass : {true, false}) {
    for (uint32_t thing = 0; thing < 1000; ++thing) {
      const auto is_it = [thing](uint32_t number) { return number == thing; };
      ASSERT_EQ(numbering.Add(UINT32_MAX - thing % 7, is_it), std::pair(thing, first_pass));
    }
  }
}

}  // namespace
}  // namespace epochal::test
