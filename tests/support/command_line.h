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

// Applies the lines to a store, which it creates if need be, and returns its path.
std::string Fill(const std::string& store, const std::vector<std::string>& lines);

// The message of a run that must end with this exit code and print nothing else.
std::string Refusal(const std::vector<std::string>& arguments, const std::string& input = "",
                    int exit = 2);

std::string DumpOf(const std::string& path);

// `apply --json --create`, to be driven through its pipes.
std::unique_ptr<tools::Process> StartWriter(const std::string& store);

// `serve`, once it listens. If `errors` is given, that file takes its stderr.
std::unique_ptr<tools::Process> StartServer(const std::string& store,
                                            const std::string& errors = "");

}  // namespace epochal::test
