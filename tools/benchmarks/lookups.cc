// Times Store::FindKey. It uses only what every release has, so it can be built against another
// one, for `tools/bench --baseline-lookups`.
//
//   epochal-lookups STORE TABLE
//
// For each line on stdin, the path of a file of 16-byte keys, it prints the nanoseconds per lookup.
#include <epochal/store.h>

#include <chrono>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>

int main(int argc, char** argv) {
  constexpr size_t kKeyBytes = 16;
  if (argc != 3) return 2;
  const auto store = epochal::Store::Open(argv[1], {.auto_checkpoint = false});
  if (!store.ok()) {
    std::cerr << store.status() << "\n";
    return 1;
  }
  for (std::string path; std::getline(std::cin, path);) {
    const std::string keys = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
    const size_t count = keys.size() / kKeyBytes;
    const auto start = std::chrono::steady_clock::now();
    for (size_t i = 0; i < count; ++i) {
      const auto found =
          (*store)->FindKey(argv[2], 0, std::string_view(keys).substr(i * kKeyBytes, kKeyBytes));
      if (!found.ok() || !*found) return 1;
    }
    const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
    std::cout << taken.count() / static_cast<double>(count) << std::endl;
  }
}
