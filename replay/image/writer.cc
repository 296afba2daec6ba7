#include <absl/cleanup/cleanup.h>

#include "base/errors.h"
#include "base/invariant.h"
#include "journal/checksum.h"
#include "replay/image/image.h"
#include "replay/image/trailer.h"
#include "replay/lmdb_handles.h"
#include "state/image/values.h"

namespace epochal::replay {
namespace {

using journal::File;

// LMDB holds a transaction in memory, and the journal's syncs queue behind its writeback. So it
// commits and syncs this much at a time.
constexpr size_t kBatchBytes = size_t{4} << 20;

// Fills the scratch file. LMDB takes only a path, so its writes bypass the FileSystem.
class DatabaseWriter : public state::ImageSink {
 public:
  explicit DatabaseWriter(const File& file) : file_(file) {}

  absl::Status Put(std::string_view key, state::ImageValue value) override {
    const size_t size = sizeof(value.checksum) + value.body.size();
    if (txn_ != nullptr && batch_bytes_ + size > kBatchBytes) {
      RETURN_IF_ERROR(Commit());
      RETURN_IF_ERROR(file_.Sync());
    }
    if (txn_ == nullptr) RETURN_IF_ERROR(Begin(size));
    MDB_val key_slot{key.size(), const_cast<char*>(key.data())};
    MDB_val slot{size, nullptr};
    RETURN_IF_ERROR(Check(mdb_put(txn_.get(), dbi_, &key_slot, &slot, MDB_APPEND | MDB_RESERVE)));
    char* bytes = static_cast<char*>(slot.mv_data);
    std::memcpy(bytes, &value.checksum, sizeof(value.checksum));
    value.body.copy(bytes + sizeof(value.checksum), value.body.size());
    batch_bytes_ += key.size() + size;
    if (value.page != nullptr && value.page->mapped())
      mapped_.push_back({value.page, std::string(key)});
    return absl::OkStatus();
  }

  absl::Status Commit() {
    batch_bytes_ = 0;
    return Check(mdb_txn_commit(txn_.release()));
  }

  std::vector<MappedPage> TakeMapped() { return std::move(mapped_); }

 private:
  absl::Status Begin(size_t first_value_bytes) {
    // The map can grow only between transactions. No batch takes four times its bytes.
    ASSIGN_OR_RETURN(const uint64_t written, file_.Size());
    const size_t map_bytes =
        journal::RoundUp(written + 4 * (kBatchBytes + first_value_bytes), kBatchBytes);
    if (env_ == nullptr) {
      ASSIGN_OR_RETURN(env_, lmdb::OpenEnv(file_, MDB_NOSYNC, map_bytes));
    } else {
      RETURN_IF_ERROR(Check(mdb_env_set_mapsize(env_.get(), map_bytes)));
    }
    ASSIGN_OR_RETURN(txn_, lmdb::Begin(env_, 0, dbi_, file_.path()));
    return absl::OkStatus();
  }

  absl::Status Check(int result) const {
    if (result == EIO) {
      // LMDB reports a short write as EIO. Writing further shows the cause, such as a full disk.
      ASSIGN_OR_RETURN(const uint64_t size, file_.Size());
      RETURN_IF_ERROR(file_.Write(size, std::string(kBatchBytes, '\0')));
    }
    return lmdb::Check(result, "write", file_.path());
  }

  const File& file_;
  lmdb::Env env_;
  lmdb::Txn txn_;
  MDB_dbi dbi_ = 0;
  size_t batch_bytes_ = 0;
  std::vector<MappedPage> mapped_;
};

absl::StatusOr<std::vector<MappedPage>> WriteDatabase(const File& file, const state::State& state,
                                                      const ImageHeader& header) {
  const std::string body = header.Body();
  DatabaseWriter writer(file);
  RETURN_IF_ERROR(writer.Put(ImageHeader::kKey, {journal::Checksum(body), body}));
  RETURN_IF_ERROR(state::SaveState(state, state::KeysAs::kPieces, writer));
  RETURN_IF_ERROR(writer.Commit());
  return writer.TakeMapped();
}

absl::StatusOr<WrittenImage> WriteImageFile(const Disk& disk, const std::string& directory,
                                            const state::State& state, const ImageHeader& header) {
  const std::string scratch = ImageScratchPath(directory);
  // Removes the scratch file after a failure: on a full disk, the journal needs the space.
  absl::Cleanup remove_scratch = [&] { journal::RemoveIfPossible(disk, scratch); };
  WrittenImage image;
  ASSIGN_OR_RETURN(const File file, File::Open(disk, scratch, File::Mode::kReplace));
  ASSIGN_OR_RETURN(image.mapped, WriteDatabase(file, state, header));
  ASSIGN_OR_RETURN(image.bytes, AppendTrailer(file, ImageFormatOf(state.level)));
  RETURN_IF_ERROR(journal::Install(disk, file, ImagePath(directory, state.index)));
  std::move(remove_scratch).Cancel();
  return image;
}

}  // namespace

absl::StatusOr<WrittenImage> WriteImage(const Disk& disk, const std::string& directory,
                                        RunFolder& runs, const state::State& state,
                                        ImageHeader header) {
  EPOCHAL_CHECK(header.position.index == state.index);
  header.runs.clear();
  for (const auto& [name, run] : RunsOf(state)) {
    if (!runs.Has(*run))
      return Fail(Error::kIo, "{} is not in {} yet; try again", run->path(), directory);
    header.runs[name] = run->bytes();
  }
  WrittenImage image;
  RETURN_IF_ERROR(runs.WhileWritingImage(state.index, header.runs, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(image, WriteImageFile(disk, directory, state, header));
    return absl::OkStatus();
  }));
  return image;
}

}  // namespace epochal::replay
