#include "replay/runs/run_check.h"

#include "base/errors.h"
#include "replay/runs/directory.h"

namespace epochal::replay {
namespace {

using state::Entry;

// Goes through a run from its start, so that any byte which belongs to no chunk shows.
class RunChecker {
 public:
  RunChecker(const RunFile& run, uint64_t key_seed) : run_(run), key_seed_(key_seed) {}

  absl::Status Run() {
    constexpr uint64_t kFooterBytes = kChecksumBytes + sizeof(RunFooter);
    const uint64_t footer_offset = run_.bytes() - kFooterBytes;
    std::string buffer;
    ASSIGN_OR_RETURN(std::string_view body, run_.ReadChunk({footer_offset, kFooterBytes}, buffer));
    const auto footer = journal::Load<RunFooter>(body.data());
    if (footer.magic != RunFooter::kMagic || footer.id != run_.name().id ||
        footer.pieces > footer_offset / sizeof(PieceRow)) {
      return run_.Damaged(footer_offset, "its footer is malformed");
    }
    const uint64_t list_bytes = kChecksumBytes + footer.pieces * sizeof(PieceRow);
    ASSIGN_OR_RETURN(body, run_.ReadChunk({footer_offset - list_bytes, list_bytes}, buffer));
    for (; !body.empty(); body.remove_prefix(sizeof(PieceRow))) {
      RETURN_IF_ERROR(CheckPiece(journal::Load<PieceRow>(body.data())));
    }
    return Pass({footer_offset - list_bytes, list_bytes});
  }

 private:
  absl::Status Pass(Extent chunk) {
    if (chunk.offset != offset_)
      return run_.Damaged(offset_, "its chunks do not follow each other");
    offset_ += chunk.size;
    return absl::OkStatus();
  }

  absl::Status CheckPiece(PieceRow piece) {
    const Extent extent{piece.directory_offset,
                        kChecksumBytes + piece.sections * sizeof(SectionRow)};
    ASSIGN_OR_RETURN(const PieceDirectory directory, PieceDirectory::Read(run_, extent));
    next_position_ = 0;
    for (const SectionRow& row : directory.rows())
      RETURN_IF_ERROR(CheckSection(row, piece.strings != 0));
    return Pass(extent);
  }

  absl::Status CheckSection(const SectionRow& row, bool strings) {
    constexpr uint64_t kAheadBytes = uint64_t{1} << 20;
    if (announced_ < offset_ + kAheadBytes) {
      run_.StartReading({announced_, kAheadBytes});
      announced_ += kAheadBytes;
    }
    ASSIGN_OR_RETURN(const char* body, ReadIndex(run_, row, index_buffer_));
    const SectionIndex index(row, body);
    const uint64_t begin = index.ExtentOf(0).offset;
    ASSIGN_OR_RETURN(const std::string_view blocks,
                     run_.Read({begin, row.index_offset - begin}, blocks_buffer_));
    for (size_t block = 0; block < row.blocks; ++block) {
      const Extent extent = index.ExtentOf(block);
      ASSIGN_OR_RETURN(
          const std::string_view entries,
          run_.BodyOf(blocks.substr(extent.offset - begin, extent.size), extent.offset));
      if (!CanAllBeFound(entries, strings, index, block)) {
        return run_.Damaged(extent.offset,
                            "a block has an entry that is malformed or out of place");
      }
      RETURN_IF_ERROR(Pass(extent));
    }
    return Pass(row.index());
  }

  bool CanAllBeFound(std::string_view entries, bool strings, const SectionIndex& index,
                     size_t block) {
    while (!entries.empty()) {
      if (!Entry::Fits(entries.data(), entries.size(), strings)) return false;
      const Entry entry(entries.data(), strings);
      entries.remove_prefix(entry.size());
      const state::KeyHash hash = state::HashKey(entry.key(), key_seed_);
      if (hash.position < next_position_ || !index.MayHave(hash)) return false;
      next_position_ = hash.position;
    }
    return next_position_++ == index.LastPositionOf(block);
  }

  const RunFile& run_;
  const uint64_t key_seed_;
  uint64_t offset_ = 0;
  uint64_t announced_ = 0;
  uint64_t next_position_ = 0;  // The least that the piece's next entry may have.
  std::string index_buffer_;
  std::string blocks_buffer_;
};

}  // namespace

absl::Status CheckRun(const RunFile& run, uint64_t key_seed) {
  return RunChecker(run, key_seed).Run();
}

}  // namespace epochal::replay
