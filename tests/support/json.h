// The command line's JSON, parsed.
#pragma once

#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "tests/support/basics.h"
#include "tests/support/command_line.h"

namespace epochal::test {

using Json = nlohmann::json;

inline Json JsonOf(std::vector<std::string> arguments, int exit = 0) {
  arguments.emplace_back("--json");
  const Ran ran = Epochal(arguments);
  Require(ran.exit == exit, "exit " + std::to_string(ran.exit) + ": " + ran.err + ran.out);
  return Json::parse(ran.out);
}

inline Json ParseLines(const std::string& text) {
  Json lines = Json::array();
  for (const std::string& line : SplitLines(text)) lines.push_back(Json::parse(line));
  return lines;
}

}  // namespace epochal::test
