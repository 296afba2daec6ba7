#include "state/upsert/keys/key_map.h"

#include <algorithm>
#include <map>

#include <gtest/gtest.h>

#include "state/upsert/keys/key_order.h"
#include "tests/support/basics.h"
#include "tools/benchmarks/crafted_keys.h"

namespace epochal::test {
namespace {

using state::Entry;
using state::KeyMap;

// A key's value and segment.
using Rows = std::map<std::string, std::pair<std::string, uint32_t>>;

void Set(KeyMap& keys, const std::string& key, const std::string& text, uint32_t segment) {
  const state::KeyHash hash = keys.Hash(key);
  keys.Set(keys.Find(key, hash), key, hash, {{text.size(), text}, segment, 0, false});
}

void ExpectHolds(const KeyMap& keys, const Rows& rows) {
  ASSERT_EQ(keys.size(), rows.size());
  auto row = rows.begin();
  std::vector<state::SortItem> items;
  keys.ForEach([&items](Entry entry) { items.push_back({entry}); });
  state::SortByKey(items);
  for (const auto& [entry, unused] : items) {
    ASSERT_EQ(entry.key(), row->first);
    ASSERT_EQ(entry.location().value.text, row->second.first);
    ASSERT_EQ(entry.segment(), row->second.second);
    ASSERT_EQ(keys.Find(row->first, keys.Hash(row->first)).entry.bytes(), entry.bytes());
    ++row;
  }
  EXPECT_EQ(row, rows.end());
}

size_t BytesOf(const KeyMap& keys) {
  size_t bytes = 0;
  for (const state::Page* page : keys.pages()) bytes += page->shape().capacity;
  return bytes;
}

struct Sizes {
  const char* name;
  uint64_t keys;
  uint64_t key_bytes;  // At most.
  uint64_t value_bytes;
};

class KeyMapTest : public testing::TestWithParam<Sizes> {};

TEST_P(KeyMapTest, AgreesWithAnOrderedMapThroughSplitsRemovalsAndSnapshots) {
  const Sizes sizes = GetParam();
  Random random(1);
  KeyMap keys(/*strings=*/true, random.Word());
  Rows rows;
  for (uint32_t round = 0; round < 8; ++round) {
    const std::pair snapshot(keys, rows);
    for (uint64_t i = 0; i < sizes.keys / 2; ++i) {
      const uint64_t number = random.Below(sizes.keys);
      const std::string key =
          std::string(number * 7919 % sizes.key_bytes, 'k') + std::to_string(number);
      rows[key] = {std::string(random.Below(sizes.value_bytes), 'v'), random.Below(4)};
      Set(keys, key, rows[key].first, rows[key].second);
    }
    const auto doomed = [round](uint32_t segment) { return round == 5 || segment == round % 4; };
    keys.RemoveIf(std::erase_if(rows, [&](const auto& row) { return doomed(row.second.second); }),
                  [&](Entry entry) { return doomed(entry.segment()); });
    if (round % 3 != 0) keys.Compact();
    ExpectHolds(keys, rows);
    ExpectHolds(snapshot.first, snapshot.second);
  }
}

INSTANTIATE_TEST_SUITE_P(, KeyMapTest,
                         testing::Values(Sizes{"Few", 10, 4, 4}, Sizes{"Many", 60'000, 12, 3},
                                         Sizes{"Long", 5'000, 400, 400},
                                         Sizes{"Huge", 300, kMaxTextBytes - 3, kMaxTextBytes}),
                         [](const auto& info) { return info.param.name; });

TEST(KeyMap, KeysCraftedToShareOneHashStillSpreadOverPages) {
  KeyMap ordinary(/*strings=*/true, 1);
  KeyMap crafted(/*strings=*/true, 1);
  for (uint64_t i = 0; i < 200'000; ++i) {
    ASSERT_EQ(crafted.Hash(bench::CraftedKey(i)).plain, crafted.Hash(bench::CraftedKey(0)).plain);
    Set(crafted, bench::CraftedKey(i), "", 0);
    Set(ordinary, std::to_string(1'000'000'000'000'000 + i), "", 0);
  }
  EXPECT_EQ(crafted.size(), ordinary.size());
  EXPECT_LE(crafted.pages().size(), 2 * ordinary.pages().size());
  for (const state::Page* page : crafted.pages())
    EXPECT_LE(page->shape().capacity, state::kPageBytes);
}

TEST(KeyMap, LentPartsGrowToDifferentDepthsAndComeBackWhole) {
  KeyMap keys(/*strings=*/true, 1);
  Rows rows;
  uint64_t number = 0;
  for (const uint32_t bits : {1, 8, 3, 6, 2}) {
    std::vector<KeyMap> parts = keys.Lend(bits);
    for (int i = 0; i < 20'000; ++i, ++number) {
      const std::string key = i % 4 == 0 ? std::to_string(number) : bench::CraftedKey(number);
      rows[key] = {"", bits};
      Set(parts[keys.Hash(key).position >> (32 - bits)], key, "", bits);
    }
    keys.TakeBack(std::move(parts));
    ExpectHolds(keys, rows);
  }
}

TEST(KeyMap, CompactedItTakesTheRoomOfItsLiveKeys) {
  for (const uint32_t one_in : {2, 4, 1000}) {
    KeyMap swept(/*strings=*/true, 1);
    KeyMap fresh(/*strings=*/true, 1);
    for (uint32_t i = 0; i < 200'000; ++i) {
      Set(swept, std::to_string(i), "", i % one_in);
      if (i % one_in == 0) Set(fresh, std::to_string(i), "", 0);
    }
    swept.RemoveIf(swept.size(), [](Entry entry) { return entry.segment() != 0; });
    swept.Compact();
    EXPECT_EQ(swept.size(), fresh.size());
    EXPECT_LT(BytesOf(swept), 2 * BytesOf(fresh)) << one_in;
    EXPECT_EQ(swept.Compact(), 0U);
  }
}

TEST(KeyMap, AKeyThatComesAndGoesTakesNoMoreRoom) {
  KeyMap keys(/*strings=*/true, 1);
  for (int i = 0; i < 100'000; ++i) {
    Set(keys, std::to_string(i % 3), std::string(i % 50, 'v'), 0);
    if (i % 7 == 0) keys.RemoveIf(keys.size(), [](Entry) { return true; });
  }
  EXPECT_LT(BytesOf(keys), 2048U);
}

}  // namespace
}  // namespace epochal::test
