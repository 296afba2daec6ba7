#include "replay/runs/run_writer.h"

#include "base/errors.h"
#include "replay/runs/run_piece.h"

namespace epochal::replay {
namespace {

// A lookup copies, checksums and searches one block. At this size that costs about as much as the
// system call, and the index takes a quarter of a byte for each key.
constexpr size_t kBlockTargetBytes = 1000;
constexpr size_t kSectionBlocks = 64;

// One key in a hundred that a section lacks then passes its filter.
constexpr size_t kFilterBitsPerKey = 10;

constexpr size_t kWriteBytes = size_t{1} << 20;

// The journal's syncs queue behind a run's writeback, so there is never much of that.
constexpr uint64_t kSyncBytes = uint64_t{16} << 20;

template <typename T>
std::string_view BytesOfAll(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

}  // namespace

RunWriter::~RunWriter() {
  if (run_ != nullptr && !finished_) folder_.Discard(*run_);
}

char* RunWriter::Extend(size_t bytes) {
  if (held_ + bytes > buffer_.size()) buffer_.Resize(2 * (held_ + bytes));
  return buffer_.data() + std::exchange(held_, held_ + bytes);
}

void RunWriter::Append(std::string_view bytes) { bytes.copy(Extend(bytes.size()), bytes.size()); }

void RunWriter::BeginChunk() {
  chunk_offset_ = offset();
  Extend(kChecksumBytes);
}

void RunWriter::EndChunk() {
  const uint64_t begin = *std::exchange(chunk_offset_, std::nullopt);
  char* chunk = buffer_.data() + (begin - written_);
  const uint64_t checksum = ChunkChecksum(
      {chunk + kChecksumBytes, offset() - begin - kChecksumBytes}, run_->name().id, begin);
  journal::BytesOf(checksum).copy(chunk, kChecksumBytes);
}

absl::Status RunWriter::Add(std::span<const state::ScannedEntry> entries) {
  if (go_on_) RETURN_IF_ERROR(go_on_());
  if (run_ == nullptr && !entries.empty()) {
    ASSIGN_OR_RETURN(run_, folder_.Create(index_));
  }
  for (const state::ScannedEntry& each : entries) {
    // The entries at one position share a block, so that a lookup reads only one.
    if (chunk_offset_ && offset() - *chunk_offset_ >= kBlockTargetBytes &&
        each.hash.position != hashes_.back().position) {
      EndBlock();
      if (block_ends_.size() == kSectionBlocks) EndSection();
      if (held_ >= kWriteBytes) RETURN_IF_ERROR(WriteOut());
    }
    if (!chunk_offset_) BeginChunk();
    Append({each.entry.bytes(), each.entry.size()});
    hashes_.push_back(each.hash);
  }
  return absl::OkStatus();
}

void RunWriter::EndBlock() {
  EndChunk();
  last_positions_.push_back(hashes_.back().position);
  block_ends_.push_back(offset() - section_offset_);
}

void RunWriter::EndSection() {
  const auto lines = static_cast<uint16_t>(
      std::min<size_t>(hashes_.size() * kFilterBitsPerKey / 512 + 1, UINT16_MAX));
  std::vector<uint64_t> filter(lines * FilterProbe::kWords);
  for (const state::KeyHash& hash : hashes_) {
    const FilterProbe probe(hash, lines);
#pragma GCC unroll 8
    for (size_t word = 0; word < FilterProbe::kWords; ++word)
      filter[probe.first_word() + word] |= probe.BitIn(word);
  }
  sections_.push_back(
      {offset(), last_positions_.back(), static_cast<uint16_t>(block_ends_.size()), lines});
  BeginChunk();
  Append(BytesOfAll(filter));
  Append(BytesOfAll(last_positions_));
  Append(BytesOfAll(block_ends_));
  EndChunk();
  section_offset_ = offset();
  hashes_.clear();
  last_positions_.clear();
  block_ends_.clear();
}

absl::Status RunWriter::End(state::Piece& piece, bool strings) {
  EndBlock();
  EndSection();
  const uint64_t directory = offset();
  pieces_.push_back({directory, static_cast<uint32_t>(sections_.size()), strings ? 1U : 0U});
  BeginChunk();
  Append(BytesOfAll(sections_));
  EndChunk();
  sections_.clear();
  piece.stored =
      std::make_shared<RunPiece>(run_, Extent{directory, offset() - directory}, folder_.budget());
  piece.bytes = offset() - std::exchange(piece_offset_, offset());
  section_offset_ = offset();
  return held_ >= kWriteBytes ? WriteOut() : absl::OkStatus();
}

absl::Status RunWriter::WriteOut() {
  const journal::File& file = run_->file();
  RETURN_IF_ERROR(file.Write(written_, {buffer_.data(), held_}));
  if (!run_->temporary()) file.StartWriteback(written_, held_);
  written_ += std::exchange(held_, 0);
  if (run_->temporary() || written_ - synced_ < kSyncBytes) return absl::OkStatus();
  synced_ = written_;
  return file.Sync();
}

absl::Status RunWriter::Finish() {
  if (run_ == nullptr) return absl::OkStatus();
  BeginChunk();
  Append(BytesOfAll(pieces_));
  EndChunk();
  BeginChunk();
  Append(journal::BytesOf(RunFooter{RunFooter::kMagic, run_->name().id, pieces_.size()}));
  EndChunk();
  RETURN_IF_ERROR(WriteOut());
  run_->Seal(written_);
  RETURN_IF_ERROR(folder_.MakeDurable(*run_));
  finished_ = true;
  return absl::OkStatus();
}

}  // namespace epochal::replay
