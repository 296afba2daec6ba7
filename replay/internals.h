#pragma once

#include <memory>

#include "epochal/log_reader.h"
#include "epochal/store.h"
#include "replay/read/loaded_source.h"

namespace epochal::replay {

// What is behind the public classes, for the project's own code that works on stored forms.
struct Internals {
  static const std::shared_ptr<Engine>& EngineOf(const Store& store) { return store.engine_; }
  static Admission& AdmissionOf(const Store& store) { return *store.admission_; }
  static ReadSource& SourceOf(const Reads& reads) { return *reads.source_; }
  static const History& HistoryOf(const LogReader& log) { return *log.history_; }

  static const Loaded& LoadedOf(const Snapshot& snapshot) {
    return static_cast<const LoadedSource&>(SourceOf(snapshot)).loaded();
  }
  static Snapshot SnapshotOf(Loaded loaded) {
    return Snapshot(std::make_shared<LoadedSource>(std::move(loaded)));
  }
};

}  // namespace epochal::replay
