// What became of one view partition, or of one key, over a store's history.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "schema/check.h"
#include "state/state.h"

namespace epochal::inspect {

// Each tracer is shown the state where the history starts, and then after each step of each
// operation.

struct PartitionStanding {
  Epochs epochs;
  std::optional<Cause> cause;
  std::optional<std::string> invalidation;  // Why the whole view awaits a complete refresh.
};

// A renameMv or a swapMvs. Afterwards the view that was `from` is `to`.
struct Renaming {
  uint64_t index = 0;
  std::string from;
  std::string to;
  bool swap = false;  // And the view that was `to` is `from`.

  static std::optional<Renaming> In(uint64_t index, const schema::Checked& step);
  bool operator==(const Renaming&) const = default;
};

class PartitionTracer {
 public:
  // Traces the view that is called `mv` after all of `renamings`, which are oldest first.
  PartitionTracer(std::string mv, std::string partition, const std::vector<Renaming>& renamings);

  // Follow takes up the view's new name if the step gives it one, and returns whether it does.
  bool Follow(uint64_t index, const schema::Checked& step);

  // Returns whether the standing has changed, or the partition's sources have.
  bool Look(const state::State& state);

  const std::string& mv() const { return mv_; }

  // Nothing while the view lacks the partition.
  const std::optional<PartitionStanding>& standing() const { return standing_; }

 private:
  std::string mv_;
  std::vector<Renaming> ahead_;  // Those of this view that have yet to come, newest first.
  const std::string partition_;
  std::optional<PartitionStanding> standing_;
  std::vector<state::Source> sources_;
};

struct KeyEvent {
  enum class Kind { kWon, kLost, kReverted, kRemoved };

  Kind kind = Kind::kWon;
  uint32_t partition = 0;
  Value value{};  // `value` and `deleted` describe the record that won or lost.
  bool deleted = false;
  std::optional<KeyLocation> holder{};  // The key's row after the whole operation.
};

class KeyTracer {
 public:
  KeyTracer(std::string table, std::string key, std::optional<uint32_t> partition)
      : table_(std::move(table)), key_(std::move(key)), only_(partition) {}

  void Start(const state::State& state);
  std::vector<KeyEvent> Look(const schema::Checked& operation, const state::State& state);

  // Where the key is, by partition.
  std::map<uint32_t, KeyLocation> locations() const;

 private:
  struct Holder {
    KeyLocation location;
    uint64_t sequence = 0;  // The sequence number of the row's segment.
  };

  void Follow(uint32_t number, const schema::Checked* operation, const state::State& state,
              std::vector<KeyEvent>& events);
  bool Contest(const schema::Checked& operation, const state::Partition& partition,
               std::optional<Holder> holder, KeyEvent event, std::vector<KeyEvent>& events) const;

  const std::string table_;
  const std::string key_;
  const std::optional<uint32_t> only_;
  std::map<uint32_t, Holder> holders_;
};

}  // namespace epochal::inspect
