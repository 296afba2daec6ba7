// The form of the text files in a store's directory: a name and a value on each line.
#pragma once

#include <functional>
#include <string>

#include <absl/status/status.h>

#include "journal/io/disk.h"

namespace epochal::replay {

using SettingVisitor =
    std::function<absl::Status(const std::string& name, const std::string& value)>;

// People may have edited the file, so any line ends, a byte-order mark, blank lines and # comments
// are allowed. Errors from `visit` gain the file and line number. A missing file is kNotFound.
absl::Status ReadSettingsFile(const journal::Disk& disk, const std::string& path,
                              const SettingVisitor& visit);

absl::Status UnknownSetting(const std::string& name);

}  // namespace epochal::replay
