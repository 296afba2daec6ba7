// The parts of tools/bench. In each round, every system takes its turn.
#pragma once

#include <string>

#include "epochal/options.h"
#include "tools/benchmarks/load.h"
#include "tools/benchmarks/sheet.h"

namespace epochal::bench {

inline const Options kNoImages{.create_if_missing = true, .auto_checkpoint = false};

struct Bench {
  Load load;
  int rounds = 0;
  double seconds = 0;     // For a system that cannot finish the load in reasonable time.
  std::string directory;  // On the disk that is measured.
  std::string column;     // The load's keys.
  Contents contents;      // What it must leave.
  std::string journal;    // A store that holds it, and no image.
  std::string baseline;   // Another build's command line, if one is to be compared.
  Sheet sheet;

  // In millions a second.
  double Rate(double taken) const { return static_cast<double>(load.records) / taken / 1e6; }
};

// replay_measures.cc
void MeasureReplay(Bench& bench);
void MeasureRestart(Bench& bench);
void MeasureApply(Bench& bench);
void MeasurePartial(Bench& bench);
void MeasureBaseline(Bench& bench);
void MeasureScale(Bench& bench);
void MeasureOtherLoads(Bench& bench);

// commit_measures.cc
void MeasureCommits(Bench& bench);
void MeasureIngestion(Bench& bench);
void MeasureCheckpoint(Bench& bench);

// view_measures.cc
void MeasureViews(Bench& bench);
void MeasureRefreshes(Bench& bench);

// operator_measures.cc
void MeasureDiff(Bench& bench);
void MeasureFetch(Bench& bench);

// etcd_measures.cc
void MeasureEtcd(Bench& bench);

// shape_measures.cc
void MeasureSmallParts(Bench& bench);
void MeasurePasses(Bench& bench);
void MeasureQueries(Bench& bench);

}  // namespace epochal::bench
