// Today's schema files must extend the frozen copies: all that those say stays as it is.
#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>

#include <capnp/schema.capnp.h>
#include <capnp/serialize.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "replay/directory/scratch.h"
#include "tests/support/basics.h"
#include "tests/support/command_line.h"

namespace epochal::test {
namespace {

using Facts = std::set<std::string>;

// One line for each field and choice, with its place, type, default and annotations.
Facts FactsOf(const std::string& folder) {
  const Ran ran = RunProgram({EPOCHAL_CAPNP, "compile", "-o-", "--src-prefix=" + folder,
                              folder + "/operations.capnp", folder + "/image.capnp"});
  if (ran.exit != 0) throw std::runtime_error(ran.err);
  kj::ArrayInputStream stream(schema::DataOf(ran.out));
  capnp::InputStreamMessageReader message(stream);
  const auto bytes = [](auto part) {
    return fmt::format("{:02x}", fmt::join(capnp::canonicalize(part).asBytes(), ""));
  };
  Facts facts;
  for (const auto node : message.getRoot<capnp::schema::CodeGeneratorRequest>().getNodes()) {
    const char* name = node.getDisplayName().cStr();
    if (node.isEnum()) {
      int number = 0;
      for (const auto choice : node.getEnum().getEnumerants()) {
        facts.insert(fmt::format("{}.{} = {}", name, choice.getName().cStr(), number++));
      }
    }
    if (!node.isStruct()) continue;
    for (const auto field : node.getStruct().getFields()) {
      const auto slot = field.getSlot();
      std::string fact = fmt::format("{}.{} at {}, tag {}: {} = {}", name, field.getName().cStr(),
                                     slot.getOffset(), field.getDiscriminantValue(),
                                     bytes(slot.getType()), bytes(slot.getDefaultValue()));
      for (const auto annotation : field.getAnnotations()) fact += " $" + bytes(annotation);
      facts.insert(fact);
    }
  }
  return facts;
}

Facts Broken(const std::string& frozen, const std::string& present) {
  const Facts now = FactsOf(present);
  Facts broken = FactsOf(frozen);
  std::erase_if(broken, [&now](const std::string& fact) { return now.contains(fact); });
  return broken;
}

TEST(GoldenSchema, IsOnlyEverExtended) {
  std::vector<std::string> folders = {"runs"};
  for (int level = 1; level <= kNewestLevel; ++level) {
    folders.push_back(fmt::format("level-{}", level));
  }
  for (const std::string& folder : folders) {
    const std::string frozen = EPOCHAL_SOURCE_DIR "/tests/golden/" + folder + "/schema";
    EXPECT_THAT(Broken(frozen, EPOCHAL_SOURCE_DIR "/schema"), testing::IsEmpty()) << folder;
  }
}

TEST(GoldenSchema, TheCheckTellsAnExtensionFromABreak) {
  const std::string frozen = EPOCHAL_SOURCE_DIR "/tests/golden/level-1/schema";
  const auto breaks = [&frozen](const std::string& from, const std::string& to) {
    const replay::Scratch changed;
    CopyTree(frozen, changed.path());
    std::string text = ReadFile(changed / "operations.capnp");
    WriteFile(changed / "operations.capnp", text.replace(text.find(from), from.size(), to));
    return !Broken(frozen, changed.path()).empty();
  };
  EXPECT_FALSE(breaks("ivm @1", "extra @3 :Text; ivm @1"));
  EXPECT_FALSE(breaks("cancelled @2;", "cancelled @2; lost @3;"));
  EXPECT_TRUE(breaks("ivm @1", "renamed @1"));
  EXPECT_TRUE(breaks("UInt64 = 100", "UInt64 = 50"));
  EXPECT_TRUE(breaks("UInt64 = 100", "Int64 = 100"));
  EXPECT_TRUE(breaks("$map $presence", "$map"));
  EXPECT_TRUE(breaks("failed @1;\n  cancelled @2;", "failed @2;\n  cancelled @1;"));
}

}  // namespace
}  // namespace epochal::test
