#include "replay/etcd/init.h"

#include "journal/etcd/writer.h"
#include "replay/create.h"
#include "replay/etcd/site.h"
#include "replay/image.h"
#include "schema/fail.h"

namespace epochal::etcd {
namespace {

using journal::FileSystem;
using journal::Identity;
using journal::etcd::Term;

// Records of one time share a frame, so that they keep it.
absl::Status CopyHistory(const replay::Survey& from, const Term& term, Identity identity) {
  journal::Position head;
  journal::FrameBuilder frame;
  const auto cursor = from.journal->Read({.acknowledged = from.acknowledged});
  for (journal::Chunk chunk;;) {
    ASSIGN_OR_RETURN(const bool more, cursor->Read(chunk));
    if (!more) return absl::OkStatus();
    for (const journal::Record& record : chunk.records) {
      frame.Add(record.bytes);
      if (&record != &chunk.records.back() && (&record + 1)->time == record.time &&
          frame.frame_bytes() < journal::kFullFrameBytes)
        continue;
      const auto appended = journal::etcd::AppendFrame(term, identity.id, head, frame, record.time);
      if (!appended.ok()) return MakeError(Error::kIo, MessageOf(appended.status()));
      head = *appended;
      frame.Clear();
    }
  }
}

absl::StatusOr<Identity> Create(const Settings& settings, const ReplicaOptions& options,
                                const Origin* origin) {
  Identity identity =
      replay::NewIdentity(origin == nullptr ? options.store.level : origin->state.level);
  const Site site({settings, IdText(identity.id)}, options);
  const uint64_t index = origin == nullptr ? 0 : origin->state.index;
  const journal::Position start{settings.archive.empty() ? 0 : index, 0};
  std::optional<replay::Survey> history;
  if (start.index < index) {
    ASSIGN_OR_RETURN(history,
                     replay::SurveyStore(FileSystem::Posix(), origin->directory, origin->remote));
    if (history->earliest_index() > 0) {
      return Fail(Error::kInvalid,
                  "the history of {} has been trimmed, so followers need a bundle to start from; "
                  "give an archive",
                  origin->directory);
    }
    identity.level = history->journal->identity().level;
  }
  ASSIGN_OR_RETURN(const auto term, Term::Found(site.keys(), start));
  if (history) RETURN_IF_ERROR(CopyHistory(*history, *term, identity));
  if (start.index > 0) {
    const replay::ImageHeader header = replay::HeaderOf(origin->state, identity.id, start);
    ASSIGN_OR_RETURN(const std::string url, site.Export(origin->state, header));
    RETURN_IF_ERROR(journal::etcd::Publish(*term, index, {start.checksum, header.state_hash, url}));
  }
  RETURN_IF_ERROR(term->Reveal(identity, settings.archive));
  return identity;
}

// The settings come last, since they are what makes the directory a replica.
absl::StatusOr<bool> Attach(const std::string& directory, const Settings& given,
                            const ReplicaOptions& options, const Origin* origin) {
  ASSIGN_OR_RETURN(const std::string path, replay::CleanPath(directory));
  ASSIGN_OR_RETURN(Settings settings, Checked(given));
  RETURN_IF_ERROR(replay::CheckLevel(options.store.level));
  ASSIGN_OR_RETURN(const journal::File lock, replay::MakeAndLock(FileSystem::Posix(), path));
  RETURN_IF_ERROR(replay::CheckVacant(FileSystem::Posix(), path));
  const Site unknown({settings, ""}, options);
  ASSIGN_OR_RETURN(Meta meta, unknown.keys()->Look(UINT64_MAX));
  const bool create = !meta.identity;
  if (!create && origin != nullptr)
    return Fail(Error::kExists, "{} holds a store already; choose another prefix",
                unknown.keys()->name());
  if (create) {
    ASSIGN_OR_RETURN(meta.identity, Create(settings, options, origin));
  }
  if (settings.archive.empty()) settings.archive = meta.archive;
  if (!meta.archive.empty() && settings.archive != meta.archive) {
    return Fail(Error::kInvalid,
                "{} has its archive at {}, which all replicas must share; name none",
                unknown.keys()->name(), meta.archive);
  }
  RETURN_IF_ERROR(journal::SyncDirectory(FileSystem::Posix(), path + "/.."));
  RETURN_IF_ERROR(WriteSettings(path, {settings, IdText(meta.identity->id)}));
  return create;
}

}  // namespace

absl::StatusOr<bool> Init(const std::string& directory, const Settings& settings,
                          const ReplicaOptions& options) {
  return Catching(Error::kIo, [&] { return Attach(directory, settings, options, nullptr); });
}

absl::Status InitFrom(const Origin& origin, const std::string& directory, const Settings& settings,
                      const ReplicaOptions& options) {
  return Catching(Error::kDamaged,
                  [&] { return Attach(directory, settings, options, &origin).status(); });
}

}  // namespace epochal::etcd
