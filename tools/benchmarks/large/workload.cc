#include "tools/benchmarks/large/workload.h"

#include "tools/benchmarks/load.h"
#include "tools/benchmarks/meters.h"
#include "tools/must.h"

namespace epochal::bench {
namespace {

uint64_t Nanoseconds() { return std::chrono::system_clock::now().time_since_epoch().count(); }

}  // namespace

Workload::Workload(uint64_t keys) : keys_(keys), random_(Nanoseconds()) {}

std::string Workload::Key(uint64_t number) {
  std::string key;
  AppendNumberedKey(number, key);
  return key;
}

void Workload::Load(LargeTable& table) const {
  std::string batch;
  for (uint64_t first = 0; first < keys_; first += kBatch) {
    batch.clear();
    for (uint64_t number = first; number < first + kBatch; ++number)
      AppendNumberedKey(number, batch);
    table.Load(batch, first);
  }
}

double Workload::Update(LargeTable& table, Spread spread, uint64_t count, double seconds) {
  const uint64_t first_value = Nanoseconds();  // No update takes less than one.
  const Stopwatch watch;
  std::string batch;
  uint64_t done = 0;
  for (; done < count && watch.seconds() < seconds; done += kBatch) {
    batch.clear();
    for (uint64_t i = 0; i < kBatch; ++i) {
      const bool hot = spread == Spread::kSkewed && random_() % 10 != 0;
      AppendNumberedKey(hot ? random_() % (keys_ / 100) * 100 : random_() % keys_, batch);
    }
    table.Update(batch, first_value + done);
  }
  const double rate = static_cast<double>(done) / watch.seconds();
  Require(table.ValueOf(batch.substr(batch.size() - kKeyBytes)) == first_value + done - 1,
          "the last update is not there");
  return rate;
}

}  // namespace epochal::bench
