#include "tests/support/generator.h"

#include "tests/support/line_builder.h"

namespace epochal::test {

std::vector<std::string> OpeningOperations() {
  std::vector<std::string> lines = {R"({"op":"createMv","mv":"v0","taskHistory":3})"};
  for (const std::string_view type : kTableTypes) {
    lines.push_back(
        fmt::format(R"({{"op":"createTable","table":"{0}","comparisonType":"{0}"}})", type));
    lines.push_back(fmt::format(R"({{"op":"startConsuming","table":"{}","segment":"s0"}})", type));
  }
  return lines;
}

std::vector<std::string> UpgradingOperations() {
  return {
      fmt::format(R"({{"op":"upgrade","level":{}}})", kNewestLevel),
      R"({"op":"alterMv","mv":"v0","baseTables":["a","b"]})",
      R"({"op":"syncPartitions","mv":"v0","partitions":{"p2":{"a":["d1"],"b":["d1"]},"p10":{"a":["d2"]}}})",
      R"({"op":"beginRefresh","mv":"v0","task":"t0"})",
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
  return random.OneIn(3) ? RandomViewOperation(random, state) : RandomTableOperation(random, state);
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
