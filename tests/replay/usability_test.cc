// Why a partition is not usable. The model checks whether it is.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "epochal/store.h"
#include "replay/directory/scratch.h"
#include "tests/support/basics.h"

namespace epochal::test {
namespace {

using Link = Usability::Link;
using Obstacle = Usability::Obstacle;
using testing::ElementsAre;

class Stacks : public testing::Test {
 protected:
  // Adds a view whose one partition "p" is clean, and reads "p" of `base`.
  static void AddView(const std::string& name, const std::string& base, Atomic& to) {
    to.operations.insert(to.operations.end(),
                         {CreateMv{.mv = name, .base_tables = {base}},
                          SyncPartitions{name, {{"p", {{base, {"p"}}}}}}, Clean(name)});
  }
  static AlterPartitionStates Clean(const std::string& name) {
    return {name, PartitionStates{{"p", {0, 0}}}, true};
  }

  // Each view is built on the one before it.
  void Stack(const Names& names) {
    Atomic all;
    for (size_t i = 1; i < names.size(); ++i) AddView(names[i], names[i - 1], all);
    for (const auto& answer : store_->CommitAll(all.operations)) Must(answer);
  }

  Usability Ask(const std::string& mv) { return Must(store_->GetUsability(mv, "p")); }

  const replay::Scratch scratch_;
  const std::unique_ptr<Store> store_ = Must(Store::Create(scratch_.path()));
};

TEST_F(Stacks, TheChainLeadsToTheDirtyPartition) {
  Stack({"sales", "daily", "weekly", "monthly"});
  EXPECT_TRUE(Ask("monthly").usable());
  EXPECT_THAT(Ask("monthly").chain, testing::IsEmpty());

  Must(store_->Commit(BaseChange{"sales", ChangeKind::kTruncate, {"p"}}));
  const Usability why = Ask("monthly");
  EXPECT_EQ(why.obstacle, Obstacle::kDirty);
  EXPECT_THAT(why.chain,
              ElementsAre(Link{"monthly", "p"}, Link{"weekly", "p"}, Link{"daily", "p"}));
  EXPECT_EQ(why.ToString(),
            R"~("p" of "monthly" reads "p" of "weekly", which reads "p" of "daily", )~"
            R"~(which is dirty: "truncate of sales (p)")~");
  const ViewPartition top = Must(store_->GetViewPartition("monthly", "p"));
  EXPECT_FALSE(top.epochs.dirty());
  EXPECT_FALSE(top.usable);
}

TEST_F(Stacks, OrToTheInvalidView) {
  Stack({"sales", "daily", "weekly"});
  Must(store_->Commit(InvalidateMv{"daily", "by hand"}));
  EXPECT_THAT(Ask("weekly"),
              testing::FieldsAre(Obstacle::kInvalidView,
                                 ElementsAre(Link{"weekly", "p"}, Link{"daily", "p"}), "by hand"));
}

TEST_F(Stacks, WhichNeedNotHavePartitions) {
  Must(store_->Commit(CreateMv{.mv = "whole", .ivm = false, .base_tables = {"sales"}}));
  Stack({"whole", "weekly"});
  EXPECT_TRUE(Ask("weekly").usable());
  Must(store_->Commit(InvalidateMv{"whole", "why"}));
  EXPECT_EQ(Ask("weekly").ToString(),
            R"("p" of "weekly" reads view "whole", which is invalid: "why")");
}

TEST_F(Stacks, OrToAPartitionThatItsViewDoesNotHave) {
  Must(store_->Commit(CreateMv{"daily"}));
  Stack({"daily", "weekly"});
  EXPECT_EQ(Ask("weekly").obstacle, Obstacle::kMissing);
  EXPECT_EQ(Ask("weekly").ToString(),
            R"("p" of "weekly" reads "p" of "daily", which does not exist)");
  EXPECT_EQ(ErrorOf(store_->GetUsability("daily", "p").status()), Error::kNotFound);
}

TEST_F(Stacks, ACycleIsUsableUntilOneOfItIsNot) {
  Stack({"c", "a", "b", "c"});
  for (const char* name : {"a", "b", "c"}) Must(store_->Commit(Clean(name)));
  for (const char* name : {"a", "b", "c"}) EXPECT_TRUE(Ask(name).usable()) << name;
  Must(store_->Commit(InvalidateMv{"b", "why", Names{"p"}}));
  EXPECT_THAT(Ask("a").chain, ElementsAre(Link{"a", "p"}, Link{"c", "p"}, Link{"b", "p"}));
}

// A frame for each link would overflow the stack.
TEST_F(Stacks, ALongChainIsGivenWholeAndToldBriefly) {
  const size_t views = kSanitized ? 1000 : 100'000;
  Names names;
  for (size_t i = 0; i <= views; ++i) names.push_back(fmt::format("v{}", i));
  Stack(names);
  EXPECT_TRUE(Ask(names.back()).usable());
  Must(store_->Commit(BaseChange{"v0", ChangeKind::kTruncate, {"p"}}));
  const Usability why = Ask(names.back());
  EXPECT_EQ(why.chain.size(), views);
  EXPECT_THAT(why.ToString(), testing::HasSubstr(fmt::format(
                                  R"((through {} more) "p" of "v1", which)", views - 6)));
}

}  // namespace
}  // namespace epochal::test
