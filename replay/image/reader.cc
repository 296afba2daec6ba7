#include "base/boundaries.h"
#include "replay/image/image.h"
#include "replay/image/trailer.h"
#include "replay/lmdb_handles.h"
#include "replay/memory/mapping_window.h"
#include "replay/runs/run_piece.h"
#include "state/image/values.h"
#include "state/upsert/keys/remap.h"

namespace epochal::replay {
namespace {

// Unmaps the parts of an image that a load has passed, since what it copies from them would
// otherwise count twice in the process's size.
class Trail {
 public:
  void Pass(std::string_view value) {
    if (begin_ == nullptr || value.data() < begin_) begin_ = value.data();
    if (static_cast<size_t>(value.data() - begin_) < kStrideBytes) return;
    UnmapForNow({begin_, value.data()});
    begin_ = value.data();
  }

 private:
  static constexpr size_t kStrideBytes = size_t{8} << 20;

  const char* begin_ = nullptr;
};

}  // namespace

// The transaction keeps the values' addresses valid.
struct Image::Database {
  lmdb::Env env;
  lmdb::Txn txn;
  MDB_dbi dbi = 0;
};

absl::StatusOr<Image> Image::Open(const Disk& disk, const std::string& path) {
  Image image;
  image.disk_ = disk;
  image.path_ = path;
  ASSIGN_OR_RETURN(const auto file, journal::File::Open(disk, path, journal::File::Mode::kRead));
  ASSIGN_OR_RETURN(const Trailer trailer, VerifyTrailer(file));
  image.bytes_ = trailer.file_bytes;
  image.format_ = trailer.format;

  image.database_ = std::make_shared<Database>();
  Database& database = *image.database_;
  ASSIGN_OR_RETURN(database.env, lmdb::OpenEnv(file, MDB_RDONLY, image.bytes_));
  ASSIGN_OR_RETURN(database.txn, lmdb::Begin(database.env, MDB_RDONLY, database.dbi, path));
  RETURN_IF_ERROR(image.ReadHeader());
  if (!image.header_.runs.empty()) {
    ASSIGN_OR_RETURN(image.id_, file.Id());
  }
  return image;
}

absl::StatusOr<Image> Image::Open(const Disk& disk, const std::string& directory, uint64_t index) {
  ASSIGN_OR_RETURN(Image image, Open(disk, ImagePath(directory, index)));
  if (image.header_.position.index == index) return image;
  return journal::Damaged(
      image.path_, 0,
      fmt::format("it was renamed, for it is at index {}", image.header_.position.index));
}

absl::StatusOr<std::string_view> Image::Get(std::string_view key) const {
  MDB_val wanted{key.size(), const_cast<char*>(key.data())};
  MDB_val value{};
  const int result = mdb_get(database_->txn.get(), database_->dbi, &wanted, &value);
  if (result == MDB_NOTFOUND) return journal::Damaged(path_, 0, fmt::format("it has no {}", key));
  RETURN_IF_ERROR(lmdb::Check(result, "read", path_));
  return lmdb::ViewOf(value);
}

absl::Status Image::ReadHeader() {
  ASSIGN_OR_RETURN(const std::string_view value, Get(ImageHeader::kKey));
  ASSIGN_OR_RETURN(header_, ImageHeader::Parse(value, path_));
  return absl::OkStatus();
}

std::shared_ptr<state::PageSource> Image::NewPageSource(
    std::shared_ptr<state::PageMemory> memory) const {
  return std::make_shared<state::PageSource>(
      state::PageSource{path_, database_, std::move(memory)});
}

absl::StatusOr<state::KeyMap::Replacements> Image::MapAgain(
    const std::vector<MappedPage>& pages) const {
  const auto source = NewPageSource(pages.at(0).page->memory());
  state::KeyMap::Replacements replacements;
  for (const auto& [page, key] : pages) {
    ASSIGN_OR_RETURN(const std::string_view value, Get(key));
    replacements[page] =
        state::Cow<state::Page>::Make(page->shape(), page->strings(), value, source);
  }
  return replacements;
}

absl::StatusOr<RunFiles> Image::OpenRuns() const {
  const size_t slash = path_.rfind('/');
  const std::string folder = slash == std::string::npos ? "." : path_.substr(0, slash);
  RunFiles runs;
  for (const auto& [name, bytes] : header_.runs) {
    ASSIGN_OR_RETURN(runs[name], RunFile::Open(disk_, folder, name, bytes));
    if (runs[name]->fault().ok()) continue;
    // A writer deletes a run only after it has deleted or replaced the images that name it.
    const absl::Status in_place = journal::CheckInPlace(disk_, path_, id_);
    if (ReasonOf(in_place) == Reason::kStopped)
      return MakeError(Error::kNotFound, MessageOf(in_place));
  }
  return runs;
}

absl::StatusOr<state::State> Image::Load(const MemorySettings& memory) const {
  ASSIGN_OR_RETURN(const RunFiles runs, OpenRuns());
  const auto open_piece = [&](RunName name, Extent directory) {
    const auto run = runs.find(name);
    return run == runs.end() ? nullptr
                             : std::make_shared<RunPiece>(run->second, directory, memory.budget);
  };
  MDB_cursor* raw = nullptr;
  RETURN_IF_ERROR(
      lmdb::Check(mdb_cursor_open(database_->txn.get(), database_->dbi, &raw), "read", path_));
  const lmdb::Cursor cursor(raw);
  int result = MDB_SUCCESS;
  Trail trail;
  const auto next = [&]() -> std::optional<std::string_view> {
    MDB_val key{};
    MDB_val value{};
    result = mdb_cursor_get(cursor.get(), &key, &value, MDB_NEXT);
    if (result != MDB_SUCCESS) return std::nullopt;
    trail.Pass(lmdb::ViewOf(value));
    return lmdb::ViewOf(value);
  };
  next();  // Skips the header.
  auto state =
      state::LoadState(next, NewPageSource(std::make_shared<SlabMemory>(memory)), open_piece);
  if (result != MDB_NOTFOUND) RETURN_IF_ERROR(lmdb::Check(result, "read", path_));
  RETURN_IF_ERROR(InFile(path_, state.status()));
  state->index = header_.position.index;
  state->level = header_.level;
  if (format_ >= 2) {
    RETURN_IF_ERROR(Decoding(Error::kDamaged, [&state] {
      state::UnmapPages(*state);
      return absl::OkStatus();
    }));
  }
  return state;
}

absl::Status CheckRunsArePresent(const state::State& state) {
  std::string faults;
  for (const auto& [name, run] : RunsOf(state)) {
    if (!run->fault().ok())
      faults += fmt::format("{}{}", faults.empty() ? "" : "; ", MessageOf(run->fault()));
  }
  return faults.empty() ? absl::OkStatus() : MakeError(Error::kDamaged, faults);
}

absl::Status Image::CheckBelongsTo(journal::StoreId store) const {
  if (store == header_.store) return absl::OkStatus();
  return journal::Damaged(path_, 0, "it and the mark belong to different stores");
}

}  // namespace epochal::replay
