#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "epochal/admission.h"

namespace epochal::replay {

// Numbers that are pinned under a name, for those who wait until the low ones are gone. Taking a
// pin never waits.
class Pins {
  struct Pinned;

 public:
  // Any thread may destroy it, even after the Pins.
  class Pin {
   public:
    Pin(Pin&&) = default;
    ~Pin();

   private:
    friend class Pins;
    Pin(std::string name, uint64_t number) : name_(std::move(name)), number_(number) {}

    std::shared_ptr<Pinned> pinned_;  // Null if it pins nothing.
    std::string name_;
    uint64_t number_;
  };

  Pins();

  Pin Take(const std::string& name, uint64_t number);

  // Returns false if a pin below `number` is still there at the deadline.
  bool AwaitNoneBelow(const std::string& name, uint64_t number, Deadline deadline);

  // Calls `then` now, or on the thread that drops the last such pin.
  void WhenNoneBelow(const std::string& name, uint64_t number, std::function<void()> then);

  size_t waiting() const;

 private:
  const std::shared_ptr<Pinned> pinned_;
};

}  // namespace epochal::replay
