#include "replay/directory/settings_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "base/errors.h"
#include "base/text.h"
#include "journal/io/file.h"

namespace epochal::replay {

absl::Status ReadSettingsFile(const journal::Disk& disk, const std::string& path,
                              const SettingVisitor& visit) {
  constexpr uint64_t kMaxFileBytes = uint64_t{1} << 20;
  ASSIGN_OR_RETURN(const uint64_t size, journal::FileSize(disk, path));
  if (size > kMaxFileBytes) {
    return Fail(Error::kInvalid, "{} is over 1 MiB, so it is no file of settings", path);
  }
  ASSIGN_OR_RETURN(std::string text, journal::ReadFile(disk, path));
  if (!IsUtf8(text) || text.find('\0') != std::string::npos) {
    return Fail(Error::kInvalid, "{} must be saved as UTF-8", path);
  }
  text = absl::StrReplaceAll(absl::StripPrefix(text, "\xef\xbb\xbf"), {{"\r\n", "\n"}});
  int number = 0;
  for (absl::string_view line : absl::StrSplit(text, absl::ByAnyChar("\r\n"))) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line[0] == '#') continue;
    const std::string name(line.substr(0, line.find_first_of(" \t")));
    const std::string value(absl::StripAsciiWhitespace(line.substr(name.size())));
    const absl::Status taken = visit(name, value);
    if (!taken.ok()) return At(fmt::format("{}:{}", path, number), taken);
  }
  return absl::OkStatus();
}

absl::Status UnknownSetting(const std::string& name) {
  return Fail(Error::kInvalid, "unknown setting {}; it is misspelt, or from a newer release",
              Quote(name));
}

}  // namespace epochal::replay
