// What the generators of operations share.
#pragma once

#include <array>
#include <string>

#include <fmt/format.h>

#include "tests/support/basics.h"

namespace epochal::test {

class LineBuilder {
 public:
  explicit LineBuilder(Random& random) : random_(random) {}

 protected:
  template <typename T, size_t kSize>
  T Pick(const std::array<T, kSize>& choices) {
    return choices[random_.Below(kSize)];
  }
  static std::string Quoted(std::string_view text) { return fmt::format("\"{}\"", text); }
  std::string Name(std::string_view prefix, uint64_t names) {
    return fmt::format("\"{}{}\"", prefix, random_.Below(names));
  }

  void Start(std::string_view op) { line_ = R"({"op":)" + Quoted(op); }
  template <typename T>
  void Add(std::string_view member, const T& value) {
    line_ += fmt::format(",\"{}\":{}", member, value);
  }
  template <typename T>
  void Maybe(std::string_view member, const T& value) {
    if (random_.OneIn(2)) Add(member, value);
  }

  // An object of attributes. Now and then it has as many as one owner may have.
  std::string Attributes() {
    std::string entries;
    const bool full = random_.OneIn(10);
    for (size_t i = 0; i < (full ? kMaxAttributes : 3); ++i) {
      if (!full && random_.OneIn(2)) continue;
      entries += fmt::format(R"({}"{}{}":{})", entries.empty() ? "" : ",", full ? "many" : "a", i,
                             Quoted(Pick(std::array{"", "x", "\\t\xc3\xa9"})));
    }
    return "{" + entries + "}";
  }
  void AddAttributeChanges() {
    const std::string set = Attributes();
    const std::string removed = Name("a", 3);
    Maybe("set", set);
    if (set.find(removed) == std::string::npos) Maybe("remove", "[" + removed + "]");
  }

  std::string Finish() { return line_ + "}"; }

  Random& random_;

 private:
  std::string line_;
};

// The state only steers the choice of names towards those that it would accept.
std::string RandomViewOperation(Random& random, const state::State& state);
std::string RandomTableOperation(Random& random, const state::State& state);

// There is a table of each type, named for it, and from level 3 one named "partial".
inline constexpr std::array<std::string_view, 3> kTableTypes = {"long", "double", "string"};

}  // namespace epochal::test
