#include "replay/image.h"
#include "replay/image_trailer.h"
#include "replay/lmdb_handles.h"
#include "schema/fail.h"
#include "state/image_values.h"

namespace epochal::replay {

// The transaction keeps the values' addresses valid.
struct Image::Database {
  lmdb::Env env;
  lmdb::Txn txn;
  MDB_dbi dbi = 0;
};

absl::StatusOr<Image> Image::Open(FileSystem& fs, const std::string& path) {
  Image image;
  image.path_ = path;
  ASSIGN_OR_RETURN(const auto file, journal::File::Open(fs, path, journal::File::Mode::kRead));
  ASSIGN_OR_RETURN(image.bytes_, VerifyTrailer(file));

  image.database_ = std::make_shared<Database>();
  Database& database = *image.database_;
  ASSIGN_OR_RETURN(database.env, lmdb::OpenEnv(path, MDB_RDONLY, image.bytes_));
  ASSIGN_OR_RETURN(database.txn, lmdb::Begin(database.env, MDB_RDONLY, database.dbi, path));
  RETURN_IF_ERROR(image.ReadHeader());
  return image;
}

absl::StatusOr<Image> Image::Open(FileSystem& fs, const std::string& directory, uint64_t index) {
  ASSIGN_OR_RETURN(Image image, Open(fs, ImagePath(directory, index)));
  if (image.header_.position.index == index) return image;
  return journal::Damaged(
      image.path_, 0,
      fmt::format("it was renamed, for it is at index {}", image.header_.position.index));
}

absl::Status Image::ReadHeader() {
  MDB_val key{ImageHeader::kKey.size(), const_cast<char*>(ImageHeader::kKey.data())};
  MDB_val value{};
  if (mdb_get(database_->txn.get(), database_->dbi, &key, &value) != MDB_SUCCESS) {
    return journal::Damaged(path_, 0, "it has no header");
  }
  ASSIGN_OR_RETURN(header_, ImageHeader::Parse(lmdb::ViewOf(value), path_));
  return absl::OkStatus();
}

absl::StatusOr<state::State> Image::Load() const {
  MDB_cursor* raw = nullptr;
  RETURN_IF_ERROR(
      lmdb::Check(mdb_cursor_open(database_->txn.get(), database_->dbi, &raw), "read", path_));
  const lmdb::Cursor cursor(raw);
  int result = MDB_SUCCESS;
  const auto next = [&]() -> std::optional<std::string_view> {
    MDB_val key{};
    MDB_val value{};
    result = mdb_cursor_get(cursor.get(), &key, &value, MDB_NEXT);
    return result == MDB_SUCCESS ? std::optional(lmdb::ViewOf(value)) : std::nullopt;
  };
  next();  // The header.
  auto state = state::LoadState(
      next, std::make_shared<state::PageSource>(state::PageSource{path_, database_}));
  if (result != MDB_NOTFOUND) RETURN_IF_ERROR(lmdb::Check(result, "read", path_));
  RETURN_IF_ERROR(InFile(path_, state.status()));
  state->index = header_.position.index;
  state->level = header_.level;
  return state;
}

absl::Status Image::CheckBelongsTo(journal::StoreId store) const {
  if (store == header_.store) return absl::OkStatus();
  return journal::Damaged(path_, 0, "it and the mark belong to different stores");
}

}  // namespace epochal::replay
