#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "replay/runs/format.h"
#include "replay/runs/run_folder.h"
#include "state/upsert/layers/flush.h"

namespace epochal::replay {

// Writes one run, piece by piece. The file is made with the first bytes, and is deleted again
// unless Finish succeeds. Its pieces may be read only after that.
class RunWriter : public state::PieceSink {
 public:
  // Asked between steps. An error ends the work.
  using GoOn = std::function<absl::Status()>;

  // `index` is the store's.
  RunWriter(RunFolder& folder, uint64_t index, GoOn go_on = {})
      : folder_(folder), index_(index), go_on_(std::move(go_on)) {}
  RunWriter(const RunWriter&) = delete;
  RunWriter& operator=(const RunWriter&) = delete;
  ~RunWriter() override;

  absl::Status Add(std::span<const state::ScannedEntry> entries) override;
  absl::Status End(state::Piece& piece, bool strings) override;

  // Makes the run and its name durable, unless it is temporary. Does nothing if it has no piece.
  absl::Status Finish();

 private:
  uint64_t offset() const { return written_ + held_; }
  char* Extend(size_t bytes);
  void Append(std::string_view bytes);
  void BeginChunk();
  void EndChunk();
  void EndBlock();
  void EndSection();
  absl::Status WriteOut();

  RunFolder& folder_;
  const uint64_t index_;
  const GoOn go_on_;
  std::shared_ptr<RunFile> run_;
  bool finished_ = false;

  journal::Buffer buffer_;
  size_t held_ = 0;  // The bytes of `buffer_` that are in use.
  uint64_t written_ = 0;
  uint64_t synced_ = 0;
  std::optional<uint64_t> chunk_offset_;  // Of the chunk that is being filled.

  uint64_t piece_offset_ = 0;
  uint64_t section_offset_ = 0;
  std::vector<state::KeyHash> hashes_;  // Of the section's entries.
  std::vector<uint32_t> last_positions_;
  std::vector<uint32_t> block_ends_;
  std::vector<SectionRow> sections_;
  std::vector<PieceRow> pieces_;
};

}  // namespace epochal::replay
