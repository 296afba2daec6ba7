#include "replay/verify.h"

#include "journal/status_macros.h"
#include "replay/recover.h"
#include "schema/fail.h"
#include "state/audit.h"
#include "state/state_hash.h"

namespace epochal::replay {
namespace {

// Notes damage, and passes any other failure on.
absl::Status Note(const absl::Status& status, Verification& result) {
  if (!absl::IsDataLoss(status)) return status;
  result.damage.push_back(status);
  return absl::OkStatus();
}

absl::Status CheckState(const state::State& state, const Image& image, std::string_view otherwise) {
  const absl::Status audit = state::Audit(state);  // First, because it checks every page.
  if (!audit.ok()) return journal::Damaged(image.path(), 0, MessageOf(audit));
  if (state::StateHash(state) == image.state_hash()) return absl::OkStatus();
  return journal::Damaged(image.path(), 0, otherwise);
}

// `replayed` is null if the journal could not be followed this far.
absl::Status CheckInStore(const Survey& survey, uint64_t index, const state::State* replayed) {
  const journal::Listing& journal = survey.journal;
  ASSIGN_OR_RETURN(const Image image, Image::Open(*journal.fs, journal.directory, index));
  RETURN_IF_ERROR(image.CheckBelongsTo(journal.mark.identity.id));
  ASSIGN_OR_RETURN(const state::State stored, LoadAudited(image));
  if (replayed == nullptr) return absl::OkStatus();
  constexpr std::string_view kDiffers = "it differs from a replay of the journal";
  if (stored.level != replayed->level) return journal::Damaged(image.path(), 0, kDiffers);
  RETURN_IF_ERROR(CheckState(*replayed, image, kDiffers));
  return journal::Reader(journal, {index, image.position().checksum}).Open();
}

absl::Status CheckHistory(Recovery& start, const Progress& progress, Verification& result) {
  const Survey& survey = start.survey;
  Replayer replayer(survey.journal, start.tail, start.state, progress);
  absl::Status replayed;
  for (const uint64_t index : survey.images) {
    if (index < survey.earliest_index()) continue;  // A trim has yet to delete it.
    if (replayed.ok()) replayed = replayer.RunTo(index);
    const absl::Status checked =
        CheckInStore(survey, index, replayed.ok() ? &start.state : nullptr);
    if (absl::IsNotFound(checked)) continue;  // A trim just has.
    RETURN_IF_ERROR(Note(checked, result));
    ++result.images;
  }
  if (replayed.ok()) replayed = replayer.RunTo(Replayer::kToTheEnd);
  result.index = start.state.index;
  result.operations = replayer.counts().operations;
  if (!replayed.ok()) return Note(replayed, result);
  result.torn_bytes = replayer.reader().end().torn_bytes;
  for (const absl::Status& flaw : replayer.reader().flaws()) result.damage.push_back(flaw);
  return Note(state::Audit(start.state), result);
}

}  // namespace

absl::StatusOr<Verification> VerifyStore(FileSystem& fs, const std::string& directory,
                                         const Progress& progress) {
  Verification result;
  auto start = FindStart(fs, directory, {.from = RecoveryRequest::From::kEarliest});
  RETURN_IF_ERROR(Note(start.status(), result));
  if (!start.ok()) return result;
  result.damage = start->flaws;
  RETURN_IF_ERROR(CheckHistory(*start, progress, result));
  return result;
}

absl::StatusOr<Verification> VerifyImage(FileSystem& fs, const std::string& path) {
  Verification result;
  result.images = 1;
  const absl::StatusOr<Image> image = Image::Open(fs, path);
  if (image.ok()) result.index = image->position().index;
  RETURN_IF_ERROR(Note(image.ok() ? LoadAudited(*image).status() : image.status(), result));
  return result;
}

absl::StatusOr<state::State> LoadAudited(const Image& image) {
  ASSIGN_OR_RETURN(state::State state, image.Load());
  RETURN_IF_ERROR(CheckState(state, image, "its content does not have the hash that it names"));
  return state;
}

}  // namespace epochal::replay
