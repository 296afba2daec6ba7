// Runs the real `epochal`.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tools/process.h"

namespace epochal::test {

struct Ran {
  int exit = 0;
  std::string out;
  std::string err;
};

std::string EpochalPath();

// Any program.
Ran RunProgram(const std::vector<std::string>& command, const std::string& input = "");

Ran Epochal(std::vector<std::string> arguments, const std::string& input = "");

// The output of a run that must succeed.
std::string Succeed(const std::vector<std::string>& arguments, const std::string& input = "");

std::string DumpOf(const std::string& path);

// `apply --json --create`, to be driven through its pipes.
std::unique_ptr<tools::Process> StartWriter(const std::string& store);

}  // namespace epochal::test
