// This program's operator new, which counts and can be made to fail.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace epochal::test {

size_t HeapBytes();

// The most that the heap held while `work` ran, beyond what it held before.
size_t PeakHeapBytesOf(const std::function<void()>& work);

// A lack of memory that begins at one allocation, on whichever thread, of the calls that it is
// given.
class Shortage {
 public:
  // If it `lasts`, all allocations fail from that one to the end of its call.
  Shortage(int64_t at, bool lasts) : countdown_(at), lasts_(lasts) {}

  template <typename Call>
  auto During(const Call& call) {
    const Watch watch(*this);
    return call();
  }

  bool struck() const { return countdown_ < 0; }

 private:
  struct Watch {
    explicit Watch(Shortage& watched);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

    Shortage& shortage;
  };

  int64_t countdown_;
  const bool lasts_;
};

}  // namespace epochal::test
