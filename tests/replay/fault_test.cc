// Makes each I/O step of a store's life fail in turn, in each way that it can.
#include <atomic>
#include <cerrno>
#include <iostream>

#include <gtest/gtest.h>

#include "tests/support/generator.h"
#include "tests/support/simulated_disk.h"

namespace epochal::test {
namespace {

using state::State;

struct Fault {
  const char* name;
  int fate;
  bool lasts = false;     // Until the host has seen a failure, which is when it makes room.
  bool harmless = false;  // No call may fail.
  bool (*hits)(const Step&) = [](const Step& /*step*/) { return true; };
};

// A host that believes what each error says, and retries. Broken promises are thrown.
class FaultedHost {
 public:
  FaultedHost(const Fault& fault, uint64_t at, const std::vector<std::string>& lines,
              const std::vector<std::string>& dumps, bool in_runs)
      : fault_(fault), at_(at), lines_(lines), dumps_(dumps), random_(at), disk_({}, at) {
    disk_.KeepKeysInRuns(in_runs);
    disk_.SetHook([this](const Step& step) {
      if (looking_ || !fault_.hits(step)) return 0;
      const uint64_t number = steps_++;
      if (number == at_) step_ = step.Name();
      return number == at_ || (fault_.lasts && number > at_ && !failed_) ? fault_.fate : 0;
    });
  }

  void Live() {
    Open();
    for (uint64_t round = 1; index_ < lines_.size(); ++round) {
      Commit(std::min(1 + round % 3, lines_.size() - index_));
      if (round % 4 == 0) Expect(engine_->Checkpoint().status());
      if (round % 3 == 0) {
        disk_.timers().Advance(std::chrono::seconds(1));
        Expect(engine_->Health());
      }
      if (round % 7 == 0) Reopen();
    }
    Reopen();
    engine_.reset();
    disk_.SetHook(nullptr);
    CheckAfterPowerCut();
  }

  const std::string& step() const { return step_; }  // Empty if the fault came too late.
  bool saw_unknown() const { return saw_unknown_; }

 private:
  void Expect(const absl::Status& status) {
    if (status.ok()) return;
    if (fault_.harmless || step_.empty() || ErrorOf(status) != Error::kIo) Must(status);
    failed_ = true;
  }

  // It reads the runs, but is no step of the store's life.
  std::string DumpUnharmed(const State& state) {
    looking_ = true;
    std::string dump = Dump(state);
    looking_ = false;
    return dump;
  }

  void Open() {
    auto opened = disk_.OpenStore(/*create=*/index_ == 0);
    Expect(opened.status());
    engine_ = Must(opened.ok() ? std::move(opened) : disk_.OpenStore(/*create=*/index_ == 0));
    const State state = StateOf(*engine_);
    if (state.index < index_ || state.index > index_ + in_doubt_ ||
        DumpUnharmed(state) != dumps_[state.index]) {
      throw std::runtime_error(
          fmt::format("index {} was acknowledged, and it came up at {}", index_, state.index));
    }
    index_ = state.index;
    in_doubt_ = 0;
  }

  void Reopen() {
    Expect(engine_->Close());
    engine_.reset();
    Open();
  }

  void Commit(size_t count) {
    std::vector<replay::Pending> pending;
    for (size_t i = 0; i < count; ++i)
      pending.push_back(engine_->pipeline().Prepare(EncodeLine(lines_[index_ + i])));
    const std::span<replay::Pending> answered = engine_->pipeline().Submit(pending, {});
    engine_->pipeline().Await(answered);
    for (const replay::Pending& one : answered) {
      if (one.answer.ok()) {
        if (IndexOf(*one.answer) != ++index_) throw std::runtime_error("an index was skipped");
      } else if (ErrorOf(one.answer.status()) == Error::kUnknown && !fault_.harmless) {
        ++in_doubt_;
        failed_ = saw_unknown_ = true;
      } else {
        Expect(one.answer.status());
      }
    }
    // A refusal leaves the store running where it was. After a failed write it serves nothing.
    const absl::StatusOr<uint64_t> shown = engine_->Index();
    if (in_doubt_ == 0) {
      if (Must(shown) != index_) throw std::runtime_error("a refused operation was applied");
      return;
    }
    if (shown.ok() || engine_->Commit(EncodeLine(lines_[index_]), {}).ok() ||
        engine_->Checkpoint().ok()) {
      throw std::runtime_error("it went on after an unknown outcome");
    }
    Reopen();
    CheckAfterPowerCut();
  }

  void CheckAfterPowerCut() {
    SimulatedDisk after(disk_.state().AfterPowerCut(Loss::kAll, random_));
    if (Dump(Must(replay::Recover(after, after.store())).state) != dumps_[index_]) {
      throw std::runtime_error("a power cut took back what the store had shown");
    }
    after.RequireSound();
  }

  const Fault fault_;
  const uint64_t at_;
  const std::vector<std::string>& lines_;
  const std::vector<std::string>& dumps_;
  Random random_;
  SimulatedDisk disk_;
  std::atomic<uint64_t> steps_ = 0;
  std::string step_;
  bool looking_ = false;
  bool failed_ = false;
  bool saw_unknown_ = false;
  uint64_t index_ = 0;     // Acknowledged, or shown by a restart.
  uint64_t in_doubt_ = 0;  // The operations after it whose outcome is unknown.
  std::unique_ptr<replay::Engine> engine_;
};

class Faults : public testing::TestWithParam<Fault> {};

// Most of its operations change keys, which are in runs from the start.
std::vector<std::string> OperationsOnRuns() {
  std::vector<std::string> lines = {
      R"({"op":"upgrade","level":4})",
      R"({"op":"createTable","table":"t","rewindable":true,"metadataTtl":12})",
      R"({"op":"startConsuming","table":"t","segment":"c"})"};
  for (int round = 0; round < 18; ++round) {
    const std::string records = fmt::format(
        R"("records":[{{"key":"a{0}","value":{1}}},{{"key":"b{2}","value":{1}}},{{"key":"c{1}","value":{1}}}]}})",
        round % 2, round, round % 5);
    lines.push_back(
        round % 3 == 0
            ? fmt::format(R"({{"op":"addSegment","table":"t","segment":"s{}",)", round) + records
            : R"({"op":"addRecords","table":"t","segment":"c",)" + records);
    if (round == 8) lines.emplace_back(R"({"op":"rewind","table":"t"})");
    if (round == 11) lines.emplace_back(R"({"op":"removeSegment","table":"t","segment":"s3"})");
    if (round == 16) lines.emplace_back(R"({"op":"sweepKeys","table":"t"})");
  }
  return lines;
}

void FailEachStep(const Fault& fault, const std::vector<std::string>& lines, bool in_runs) {
  const std::vector<std::string> dumps = DumpsAlong(lines);
  uint64_t tried = 0;
  uint64_t unknown = 0;
  for (uint64_t at = 0;; at += kSanitized ? 5 : 1, ++tried) {
    FaultedHost host(fault, at, lines, dumps, in_runs);
    ASSERT_NO_THROW(host.Live()) << "at step " << at << ", " << host.step();
    if (host.step().empty()) break;
    unknown += host.saw_unknown() ? 1 : 0;
  }
  EXPECT_GT(tried, 5U);
  // Room is made before an operation is applied, so a full disk never leaves one in doubt.
  EXPECT_EQ(unknown > 0, !fault.harmless && !fault.lasts);
  std::cout << fmt::format("{} faults, {} with an unknown outcome\n", tried, unknown);
}

TEST_P(Faults, AtAnyStepAreReportedTrulyAndLoseNothing) {
  FailEachStep(GetParam(), AcceptedOperations(1, 40), /*in_runs=*/false);
}

TEST_P(Faults, AtAnyStepOfAFlushOrAMergeLikewise) {
  FailEachStep(GetParam(), OperationsOnRuns(), /*in_runs=*/true);
}

INSTANTIATE_TEST_SUITE_P(, Faults,
                         testing::Values(Fault{"Eio", EIO}, Fault{"Enospc", ENOSPC},
                                         Fault{"FullDisk", ENOSPC, true, false,
                                               [](const Step& step) { return step.takes_space; }},
                                         Fault{"Eintr", EINTR, false, true},
                                         Fault{"Short", SimulatedDisk::kShort, false, true,
                                               [](const Step& step) {
                                                 return step.call == "Read" || step.call == "Write";
                                               }}),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace epochal::test
