#include "replay/replica/settings.h"

#include <sys/stat.h>

#include <filesystem>

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "base/errors.h"
#include "base/text.h"
#include "journal/io/file.h"
#include "replay/archive/object/object.h"
#include "replay/directory/settings_file.h"

namespace epochal::etcd {
namespace {

constexpr std::array<std::pair<std::string_view, std::string Settings::*>, 6> kTexts = {
    {{"prefix", &Settings::prefix},
     {"archive", &Settings::archive},
     {"cacert", &Settings::ca_file},
     {"cert", &Settings::cert_file},
     {"key", &Settings::key_file},
     {"user", &Settings::user}}};

std::string WithoutEndSlashes(const std::string& text) {
  return text.substr(0, text.find_last_not_of('/') + 1);
}

absl::StatusOr<std::string> WithoutSecrets(const std::string& text, std::string_view what) {
  const std::optional<http::Url> url = http::Url::Parse(text);
  if (!url) return Fail(Error::kInvalid, "{} must be a URL such as https://10.0.0.1:2379", what);
  if (url->has_user || !url->query.empty()) {
    return Fail(Error::kInvalid, "{} is recorded, so it can hold no user, password or query", what);
  }
  return WithoutEndSlashes(url->Shown());
}

void MakeAbsolute(std::string& path) {
  std::error_code ignored;
  if (!path.empty()) path = std::filesystem::absolute(path, ignored).lexically_normal();
}

absl::Status CheckArchive(std::string& archive) {
  if (archive.empty()) return absl::OkStatus();
  if (const std::optional<std::string> path = archive::LocalPathOf(archive)) {
    MakeAbsolute(archive = *path);
  } else if (archive.starts_with("s3://")) {
    RETURN_IF_ERROR(
        archive::Object::Locate(archive + "/bundle", {.setting = [](auto&) { return ""; }})
            .status());
  } else {
    ASSIGN_OR_RETURN(archive, WithoutSecrets(archive, "the archive"));
  }
  archive = WithoutEndSlashes(archive);
  return absl::OkStatus();
}

}  // namespace

std::string IdText(journal::StoreId id) { return fmt::format("{:016x}{:016x}", id[0], id[1]); }

absl::StatusOr<Settings> Checked(Settings settings) {
  if (settings.endpoints.empty())
    return Fail(Error::kInvalid, "name at least one endpoint of etcd");
  for (std::string& endpoint : settings.endpoints) {
    absl::StripAsciiWhitespace(&endpoint);
    ASSIGN_OR_RETURN(endpoint, WithoutSecrets(endpoint, "an endpoint"));
  }
  settings.prefix = WithoutEndSlashes(settings.prefix);
  if (settings.prefix.empty() || settings.prefix.find('@') != std::string::npos) {
    return Fail(Error::kInvalid, "the prefix must be given, and cannot hold an @");
  }
  if (settings.user.find(':') != std::string::npos) {
    return Fail(Error::kInvalid,
                "the user is recorded, so give the password in EPOCHAL_ETCD_PASSWORD");
  }
  if (settings.cert_file.empty() != settings.key_file.empty()) {
    return Fail(Error::kInvalid, "a client's certificate and its key go together");
  }
  for (std::string* path : {&settings.ca_file, &settings.cert_file, &settings.key_file})
    MakeAbsolute(*path);
  RETURN_IF_ERROR(CheckArchive(settings.archive));
  for (const auto& [name, member] : kTexts) {
    const std::string& text = settings.*member;
    if (Printable(text) == text && absl::StripAsciiWhitespace(text) == text) continue;
    return Fail(Error::kInvalid, "{}: {} must be text on one line, without spaces round it", name,
                Quote(text));
  }
  return settings;
}

absl::Status WriteSettings(const journal::Disk& disk, const std::string& path,
                           const Recorded& recorded) {
  std::string text = fmt::format("store {}\nendpoints {}\n", recorded.store,
                                 absl::StrJoin(recorded.settings.endpoints, ","));
  for (const auto& [name, member] : kTexts) {
    if (!(recorded.settings.*member).empty())
      text += fmt::format("{} {}\n", name, recorded.settings.*member);
  }
  return journal::ReplaceFile(disk, path, text);
}

absl::StatusOr<std::optional<Recorded>> ReadSettings(const journal::Disk& disk,
                                                     const std::string& path) {
  const absl::StatusOr<journal::Attributes> file = journal::Stat(disk, path);
  if (absl::IsNotFound(file.status())) return std::nullopt;
  RETURN_IF_ERROR(file.status());
  if (!S_ISREG(file->mode)) return std::nullopt;
  Recorded recorded;
  const auto take = [&recorded](const std::string& name, const std::string& value) {
    const auto* known = std::find_if(kTexts.begin(), kTexts.end(),
                                     [&name](auto& entry) { return entry.first == name; });
    if (known != kTexts.end()) {
      recorded.settings.*known->second = value;
    } else if (name == "endpoints") {
      recorded.settings.endpoints = absl::StrSplit(value, absl::ByAnyChar(", "), absl::SkipEmpty());
    } else if (name == "store") {
      recorded.store = value;
    } else {
      return replay::UnknownSetting(name);
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(replay::ReadSettingsFile(disk, path, take));
  absl::StatusOr<Settings> checked = Checked(recorded.settings);
  if (!checked.ok()) return At(path, checked.status());
  return Recorded{*std::move(checked), recorded.store};
}

}  // namespace epochal::etcd
