#include "replay/archive/bundle/reader.h"

#include <cerrno>
#include <map>
#include <set>
#include <utility>

#include "base/errors.h"
#include "replay/admin/verify.h"
#include "replay/archive/bundle/format.h"
#include "replay/archive/object/object.h"
#include "replay/archive/v10/faults.h"
#include "state/image/values.h"

namespace epochal::archive {
namespace {

using NameSet = std::set<std::string, std::less<>>;

// Smaller than a page, so that the pages between two wanted buckets are not fetched too.
constexpr uint64_t kMergeGap = uint64_t{16} << 10;

// A larger bundle is read as a stream: a scan unmaps the pages that it has passed.
constexpr uint64_t kMostBytesMapped = uint64_t{16} << 20;

// The key of the head that an entry belongs to.
std::string_view HeadOf(std::string_view key) {
  return key.substr(0, key.find('/', key.find('/') + 1));
}

// Tables and views are numbered in the order of their names.
template <typename Map>
void AddHeadKeys(std::string_view kind, const Map& map, const NameSet& names, NameSet& keys) {
  uint32_t number = 0;
  for (const auto& entry : map) {
    if (names.contains(entry.first)) keys.insert(fmt::format("{}/{:08x}", kind, number));
    ++number;
  }
}

// Whether a view's partitions are usable depends on all the views beneath it.
NameSet ViewAndThoseBeneath(const state::State& state, const std::string& mv) {
  NameSet names;
  std::vector<const state::View*> to_visit;
  if (const auto* view = state.views.Find(mv)) to_visit.push_back(&**view);
  while (!to_visit.empty()) {
    const state::View& view = *to_visit.back();
    to_visit.pop_back();
    if (!names.emplace(view.name).second) continue;
    for (const state::Name& table : view.base_tables) {
      if (const state::View* base = FindFollowedView(state, view, table)) to_visit.push_back(base);
    }
  }
  return names;
}

absl::Status CopyFile(const journal::File& from, uint64_t size, const journal::File& to) {
  constexpr uint64_t kStepBytes = uint64_t{1} << 20;
  std::string bytes;
  for (uint64_t offset = 0; offset < size; offset += bytes.size()) {
    bytes.resize(std::min(kStepBytes, size - offset));
    ASSIGN_OR_RETURN(const size_t read, from.Read(offset, bytes));
    if (read < bytes.size()) return Changed(from.path());
    RETURN_IF_ERROR(to.Write(offset, bytes));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<Bundle>> Bundle::Open(const std::string& url,
                                                     const Settings& settings) {
  std::shared_ptr<Bundle> bundle(new Bundle);
  bundle->memory_ = settings.memory;
  const std::optional<std::string> path = LocalPathOf(url);
  RETURN_IF_ERROR(path ? bundle->OpenLocal(*path, settings) : bundle->OpenRemote(url, settings));
  RETURN_IF_ERROR(bundle->ReadHeads());
  return bundle;
}

absl::Status Bundle::OpenLocal(const std::string& path, const Settings& settings) {
  name_ = path;
  ASSIGN_OR_RETURN(auto file,
                   journal::File::Open(journal::Disk(), path, journal::File::Mode::kRead));
  std::string start(kPreambleBytes, '\0');
  ASSIGN_OR_RETURN(const size_t read, file.Read(0, start));
  ASSIGN_OR_RETURN(size_, file.Size());
  RETURN_IF_ERROR(HeaderSize(start.substr(0, read), size_, name_).status());
  if (settings.own_file) {
    ASSIGN_OR_RETURN(journal::File copy, settings.own_file());
    RETURN_IF_ERROR(CopyFile(file, size_, copy));
    file = std::move(copy);
  }
  ASSIGN_OR_RETURN(local_bytes_, file.Map(size_));
  ASSIGN_OR_RETURN(local_layout_, ParseHeader({local_bytes_.get(), size_}, size_, name_));
  return absl::OkStatus();
}

absl::Status Bundle::OpenRemote(const std::string& url, const Settings& settings) {
  ASSIGN_OR_RETURN(std::shared_ptr<RangeReader> source, RangeReader::Open(url, settings.source));
  name_ = source->name();
  const std::string root = settings.cache ? *settings.cache : temporary_.emplace().path();
  const CachePlace place = CachePlace::Under(root, *source);
  ASSIGN_OR_RETURN(
      mapper_,
      Mapper::Open(
          journal::Disk(), std::move(source), place.directory, place.name,
          {.merge_gap = kMergeGap, .revalidate = true, .allow_whole = settings.allow_whole}));
  size_ = mapper_->size();
  return absl::OkStatus();
}

absl::Status Bundle::ReadHeads() {
  const std::optional<size_t> sealed = layout().Find(BundleSeal::kName);
  const std::optional<size_t> header = layout().Find(replay::ImageHeader::kKey);
  if (!sealed && !header) {
    return Fail(Error::kInvalid, "{} is a V10 file, but no bundle; `epochal segment ls` lists it",
                name_);
  }
  if (!sealed || !header) return journal::Damaged(name_, 0, "it lacks its seal or its header");
  std::vector<size_t> heads;
  BundleSeal seal;
  for (size_t file = 0; file < layout().files.size(); ++file) {
    const InternalFile& entry = layout().files[file];
    if (KindOf(entry.name) == EntryKind::kHead) heads.push_back(file);
    if (file != sealed) seal.Add(entry.name, entry.size);
    if (file != sealed && file != header) entries_.push_back(file);
  }
  RETURN_IF_ERROR(Fetch(heads));
  ASSIGN_OR_RETURN(const std::string_view block, BytesOf(*sealed));
  ASSIGN_OR_RETURN(
      const std::string_view content,
      journal::UnsealBlock(BundleSeal::kMagic, block, name_, layout().files[*sealed].offset));
  if (journal::Load<BundleSeal>(content.data()).sum != seal.sum) {
    return journal::Damaged(name_, 0, "its files are not those that it was written with");
  }
  ASSIGN_OR_RETURN(const std::string_view value, BytesOf(*header));
  ASSIGN_OR_RETURN(header_, replay::ImageHeader::Parse(value, name_));
  return absl::OkStatus();
}

absl::Status Bundle::Fetch(const std::vector<size_t>& files) {
  return mapper_ == nullptr ? absl::OkStatus() : mapper_->Fetch(files);
}

absl::StatusOr<std::string_view> Bundle::BytesOf(size_t file) {
  const InternalFile& entry = layout().files[file];
  if (mapper_ == nullptr) return std::string_view(local_bytes_.get() + entry.offset, entry.size);
  ASSIGN_OR_RETURN(const View view, mapper_->Reserve(file));
  return view.bytes;
}

absl::StatusOr<state::State> Bundle::LoadFrom(const std::vector<size_t>& files) {
  std::vector<std::string_view> values;
  for (const size_t file : files) {
    ASSIGN_OR_RETURN(values.emplace_back(), BytesOf(file));
  }
  state::PageSource source{name_, shared_from_this(),
                           memory_ != nullptr ? memory_ : std::make_shared<replay::SlabMemory>()};
  if (size_ > kMostBytesMapped)
    source.scanned = [this](std::string_view page) { window_.Visit(page); };
  auto at = values.begin();
  absl::StatusOr<state::State> state =
      state::LoadState([&] { return at == values.end() ? std::nullopt : std::optional(*at++); },
                       std::make_shared<state::PageSource>(std::move(source)));
  RETURN_IF_ERROR(replay::InFile(name_, state.status()));
  state->index = header_.position.index;
  state->level = header_.level;
  return state;
}

absl::StatusOr<replay::Loaded> Bundle::Load(const replay::Selection& selection) {
  const auto kind_of = [this](size_t file) { return KindOf(layout().files[file].name); };
  std::vector<size_t> files = entries_;
  if (!selection.all()) {
    std::erase_if(files, [&](size_t file) { return kind_of(file) != EntryKind::kHead; });
    ASSIGN_OR_RETURN(const state::State names, LoadFrom(files));
    NameSet heads;
    if (selection.table) AddHeadKeys("table", names.tables, {*selection.table}, heads);
    if (selection.mv)
      AddHeadKeys("view", names.views, ViewAndThoseBeneath(names, *selection.mv), heads);
    files = entries_;
    std::erase_if(files, [&](size_t file) {
      return kind_of(file) != EntryKind::kHead &&
             !heads.contains(HeadOf(layout().files[file].name));
    });
  }
  std::vector<size_t> parts;
  std::map<const char*, size_t> pages;  // Keyed by the address of each page's end.
  for (const size_t file : files) {
    ASSIGN_OR_RETURN(const std::string_view bytes, BytesOf(file));
    if (kind_of(file) == EntryKind::kPage) pages[bytes.end()] = file;
    if (kind_of(file) == EntryKind::kPart) parts.push_back(file);
  }
  RETURN_IF_ERROR(Fetch(parts));
  ASSIGN_OR_RETURN(state::State state, LoadFrom(files));
  const auto fetch = [self = shared_from_this(), pages](const replay::Loaded::Pages& wanted) {
    std::vector<size_t> files;
    for (const state::Page* page : wanted) {
      if (const auto at = pages.find(page->bytes().end()); at != pages.end())
        files.push_back(at->second);
    }
    return self->Fetch(files);
  };
  return replay::Loaded{std::move(state), header_.state_hash, fetch};
}

absl::StatusOr<state::State> Bundle::LoadAudited() {
  RETURN_IF_ERROR(Fetch(entries_));
  ASSIGN_OR_RETURN(state::State state, LoadFrom(entries_));
  // Everything is mapped, so delete the cache now: the state may live until the process is killed.
  temporary_.reset();
  RETURN_IF_ERROR(replay::AuditStored(state, header_, name_));
  return state;
}

}  // namespace epochal::archive
