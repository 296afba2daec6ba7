#include "tests/support/generator.h"

#include <fmt/ranges.h>

#include "tests/support/line_builder.h"

namespace epochal::test {
namespace {

std::string RandomStep(Random& random, const state::State& state) {
  return random.OneIn(3) ? RandomViewOperation(random, state) : RandomTableOperation(random, state);
}

// Each step is steered by those before it, and few that would be refused are kept.
std::string RandomAtomic(Random& random, state::State state) {
  std::vector<std::string> steps;
  for (const size_t count = 1 + random.Below(6); steps.size() < count;) {
    std::string step = RandomStep(random, state);
    if (step.starts_with(R"({"op":"confirmRebuild")")) continue;
    if (ApplyLine(step, state).ok() || random.OneIn(8)) steps.push_back(std::move(step));
  }
  return fmt::format(R"({{"op":"atomic","operations":[{}]}})", fmt::join(steps, ","));
}

}  // namespace

std::vector<std::string> OpeningOperations() {
  std::vector<std::string> lines = {R"({"op":"createMv","mv":"v0","taskHistory":3})"};
  for (const std::string_view type : kTableTypes) {
    lines.push_back(
        fmt::format(R"({{"op":"createTable","table":"{0}","comparisonType":"{0}"}})", type));
    lines.push_back(fmt::format(R"({{"op":"startConsuming","table":"{}","segment":"s0"}})", type));
  }
  return lines;
}

std::vector<std::string> UpgradingOperations(int level) {
  return {
      fmt::format(R"({{"op":"upgrade","level":{}}})", level),
      R"({"op":"alterMv","mv":"v0","baseTables":["a","b"]})",
      R"({"op":"syncPartitions","mv":"v0","partitions":{"p2":{"a":["d1"],"b":["d1"]},"p10":{"a":["d2"]}}})",
      R"({"op":"beginRefresh","mv":"v0","task":"t0"})",
      R"({"op":"createMv","mv":"v1","baseTables":["v0"]})",
      R"({"op":"syncPartitions","mv":"v1","partitions":{"p2":{"v0":["p2"]},"p10":{}}})",
      R"({"op":"alterPartitionStates","mv":"v1","partitionStates":{"p2":{"refreshEpoch":1,"latestEpoch":1},"p10":{"refreshEpoch":1,"latestEpoch":1}}})",
      R"({"op":"createTable","table":"partial","upsert":"partial","consistency":"protected","parallel":"allowAlways","deletedKeysTtl":1})",
      R"({"op":"addSegment","table":"partial","segment":"s0","records":[{"key":"k0","value":0},{"key":"k1","value":0},{"key":"k2","value":0}]})",
      R"({"op":"startConsuming","table":"partial","segment":"s1"})",
      R"({"op":"addRecords","table":"partial","segment":"s1","records":[{"key":"k0","value":1}]})"};
}

std::string RandomOperation(uint64_t seed, const state::State& state) {
  Random random(seed);
  if (random.OneIn(100)) {
    return fmt::format(R"({{"op":"upgrade","level":{}}})",
                       random.OneIn(4) ? 99 : 1 + random.Below(kNewestLevel));
  }
  return random.OneIn(state.level >= 4 ? 8 : 100) ? RandomAtomic(random, state)
                                                  : RandomStep(random, state);
}

std::vector<std::string> AcceptedOperations(uint64_t seed, size_t count) {
  std::vector<std::string> lines;
  state::State state;
  const auto offer = [&](const std::string& line) {
    if (ApplyLine(line, state).ok()) lines.push_back(line);
  };
  for (const std::string& line : OpeningOperations()) offer(line);
  Random random(seed);
  while (lines.size() < count / 4) offer(RandomOperation(random.Word(), state));
  for (const std::string& line : UpgradingOperations()) offer(line);
  while (lines.size() < count) offer(RandomOperation(random.Word(), state));
  lines.resize(count);
  return lines;
}

}  // namespace epochal::test
