// What the programs behind tools/bench share.
#pragma once

#include <exception>
#include <iostream>
#include <string_view>

#include <absl/functional/function_ref.h>

#include "tools/benchmarks/meters.h"

namespace epochal::bench {

// Tells whoever waits which part is running, and then how long it took.
inline void RunPart(std::string_view name, absl::FunctionRef<void()> measure) {
  std::cerr << name << "... ";
  const Stopwatch watch;
  measure();
  std::cerr << static_cast<int>(watch.seconds()) << " s\n";
}

// Returns the exit code, which is 1 if `program` throws.
inline int RunProgram(int (*program)(int, char**), int argc, char** argv) {
  try {
    return program(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "tools/bench: " << error.what() << "\n";
    return 1;
  }
}

}  // namespace epochal::bench
