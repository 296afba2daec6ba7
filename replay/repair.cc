#include "replay/repair.h"

#include <algorithm>

#include "journal/status_macros.h"
#include "replay/create.h"
#include "replay/verify.h"
#include "schema/fail.h"
#include "state/audit.h"

namespace epochal::replay {
namespace {

using journal::File;
using journal::Identity;
using journal::Listing;

// The store that most of the files belong to. Of equals it is the first: the mark's, if it has one.
absl::StatusOr<Identity> ElectIdentity(const Listing& listing, std::vector<Identity> votes) {
  FileSystem& fs = *listing.fs;
  for (const Listing::Segment& segment : listing.segments) {
    const auto file = File::Open(fs, journal::SegmentPath(listing.directory, segment.first_index),
                                 File::Mode::kRead);
    const auto header = file.ok() ? journal::ReadSegmentHeader(*file) : file.status();
    if (header.ok()) votes.push_back(header->identity);
  }
  ASSIGN_OR_RETURN(const std::vector<uint64_t> images, ListImages(fs, listing.directory));
  for (const uint64_t index : images) {
    const auto image = Image::Open(fs, listing.directory, index);
    if (image.ok()) votes.push_back({image->store(), 1});  // The level matters to segments only.
  }
  Identity winner;
  ptrdiff_t most = 0;
  for (const Identity& vote : votes) {
    if (most > 0 && vote.id == winner.id) continue;
    const auto agrees = [&vote](const Identity& other) { return other.id == vote.id; };
    const ptrdiff_t count = std::count_if(votes.begin(), votes.end(), agrees);
    if (count > most) std::tie(winner, most) = std::pair(vote, count);
  }
  return winner;
}

// The journal as its mark lists it, or as its files do if the mark is lost or a stranger.
absl::StatusOr<Listing> ListAnyway(FileSystem& fs, const std::string& directory) {
  Listing bare{&fs, directory, {}, {}, {}};
  ASSIGN_OR_RETURN(const std::vector<uint64_t> segments, journal::ListSegments(fs, directory));
  for (const uint64_t first_index : segments) bare.segments.push_back({first_index, {}});

  absl::StatusOr<Listing> marked = journal::List(fs, directory);
  std::vector<Identity> votes;
  if (marked.ok()) votes.push_back(marked->mark.identity);
  ASSIGN_OR_RETURN(bare.mark.identity, ElectIdentity(bare, votes));
  if (marked.ok() && marked->mark.identity == bare.mark.identity) return marked;
  return bare;
}

struct Start {
  state::State state;
  journal::Reader::Range tail;
};

absl::StatusOr<Start> StartAt(const Listing& listing, uint64_t index) {
  Start start;
  if (index == 0) {
    const uint64_t level = listing.mark.identity.level;
    if (level > kNewestLevel) {
      return journal::TooNew(listing.directory, fmt::format("it was created at level {}", level));
    }
    start.state.level = static_cast<int>(level);
    start.state.key_seed = RandomWord();
    RETURN_IF_ERROR(journal::Reader(listing, {}).Open());
    return start;
  }
  ASSIGN_OR_RETURN(const Image image, Image::Open(*listing.fs, listing.directory, index));
  RETURN_IF_ERROR(image.CheckBelongsTo(listing.mark.identity.id));
  ASSIGN_OR_RETURN(start.state, LoadAudited(image));
  start.tail = {index, image.position().checksum};
  return start;
}

void Note(const absl::Status& status, Diagnosis& diagnosis) {
  auto& damage = diagnosis.damage;
  if (absl::IsUnimplemented(status)) {
    diagnosis.too_new.Update(status);
  } else if (!status.ok() && std::find(damage.begin(), damage.end(), status) == damage.end()) {
    damage.push_back(status);
  }
}

void Follow(uint64_t index, const Progress& progress, Diagnosis& diagnosis) {
  absl::StatusOr<Start> start = StartAt(diagnosis.journal, index);
  Note(start.status(), diagnosis);
  if (!start.ok()) return;
  Replayer replayer(diagnosis.journal, start->tail, start->state, progress);
  Note(replayer.RunTo(Replayer::kToTheEnd), diagnosis);
  const Stretch stretch{index, start->state.index};
  if (diagnosis.savable.empty() || stretch.last > diagnosis.savable.back().last) {
    diagnosis.savable.push_back(stretch);
  }
  diagnosis.reached = std::max(diagnosis.reached, stretch.last);
}

}  // namespace

absl::StatusOr<Diagnosis> Diagnose(FileSystem& fs, const std::string& directory,
                                   const Progress& progress) {
  Diagnosis diagnosis;
  const absl::StatusOr<Verification> verified = VerifyStore(fs, directory, progress);
  if (absl::IsNotFound(verified.status())) return verified.status();
  if (verified.ok()) {
    for (const absl::Status& damage : verified->damage) Note(damage, diagnosis);
  }
  Note(verified.status(), diagnosis);

  ASSIGN_OR_RETURN(std::vector<uint64_t> starts, ListImages(fs, directory));
  ASSIGN_OR_RETURN(diagnosis.journal, ListAnyway(fs, directory));
  const Listing& listing = diagnosis.journal;
  diagnosis.reached = std::max(listing.mark.acknowledged.index, starts.empty() ? 0 : starts.back());
  if (!listing.segments.empty()) {
    diagnosis.reached = std::max(diagnosis.reached, listing.segments.back().first_index - 1);
    if (listing.segments.front().first_index == 1) starts.insert(starts.begin(), 0);
  }
  for (const uint64_t index : starts) {
    const bool trimmed = index + 1 < listing.mark.oldest_segment;
    const bool passed = !diagnosis.savable.empty() && index < diagnosis.savable.back().last;
    if (!trimmed && !passed) Follow(index, progress, diagnosis);
  }
  return diagnosis;
}

absl::Status Salvage(const Diagnosis& diagnosis, uint64_t index, const std::string& new_directory,
                     const Progress& progress) {
  const Listing& listing = diagnosis.journal;
  const auto stretch =
      std::find_if(diagnosis.savable.begin(), diagnosis.savable.end(),
                   [index](const Stretch& s) { return s.first <= index && index <= s.last; });
  if (stretch == diagnosis.savable.end()) {
    return Fail(Error::kInvalid, "index {} of {} cannot be saved; choose one that can", index,
                listing.directory);
  }
  ASSIGN_OR_RETURN(Start start, StartAt(listing, stretch->first));
  RETURN_IF_ERROR(Replayer(listing, start.tail, start.state, progress).RunTo(index));
  if (start.state.index != index) {
    return Fail(Error::kIo, "{} changed while it was read; try again", listing.directory);
  }
  RETURN_IF_ERROR(state::Audit(start.state));
  ASSIGN_OR_RETURN(const File lock, MakeAndLock(*listing.fs, new_directory));
  return CreateStore(*listing.fs, new_directory, start.state);
}

}  // namespace epochal::replay
