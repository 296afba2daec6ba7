// Speaking to people: colour, complaints and progress.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace epochal {
class Worker;
}

namespace epochal::cli {

inline constexpr std::string_view kDamageAdvice =
    "no damaged file was changed. `epochal repair DIR` says what can be saved";

enum class Style { kPlain = 0, kBold = 1, kBad = 31, kGood = 32, kNotable = 33 };

// For stdout. The text is left as it is unless that is a terminal and NO_COLOR is unset.
std::string Styled(std::string_view text, Style style);

// One line on stderr, with anything that could steer a terminal escaped.
void Complain(std::string_view message);

std::string Count(uint64_t number);                         // 1,234
std::string Count(uint64_t number, std::string_view noun);  // 1,234 keys
std::string Bytes(uint64_t bytes);                          // 1.2 MB
std::string Time(uint64_t milliseconds);                    // 2026-01-31 12:00:00.000, in UTC

// While it lives, and once a second has passed, shows on a terminal that work goes on.
class Activity {
 public:
  // One that is `printing` stays quiet if the terminal shows that output.
  explicit Activity(std::string label, bool printing = false);
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

  // `goal` is 0 if it is unknown.
  void Reached(uint64_t index, uint64_t goal);
  std::function<void(uint64_t, uint64_t)> progress() {
    return [this](uint64_t index, uint64_t goal) { Reached(index, goal); };
  }

  double seconds() const;

 private:
  void Draw() const;

  const std::string label_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<uint64_t> index_ = 0;
  std::atomic<uint64_t> goal_ = 0;
  std::unique_ptr<Worker> ticker_;
};

}  // namespace epochal::cli
