#include "replay/replica/bundle_list.h"

#include <absl/strings/numbers.h>

#include "base/errors.h"
#include "journal/io/file.h"
#include "replay/directory/settings_file.h"

namespace epochal::etcd {

absl::StatusOr<BundleList> BundleList::Read(const journal::Disk& disk,
                                            const std::string& directory) {
  BundleList list;
  const auto take = [&list](const std::string& name, const std::string& value) {
    if (uint64_t index = 0; absl::SimpleAtoi(name, &index)) {
      list.urls[index] = value;
    } else if (name != "work" || !absl::SimpleAtoi(value, &list.work_since)) {
      return Fail(Error::kInvalid,
                  "expected an index and a bundle; mend the line, or delete the file");
    }
    return absl::OkStatus();
  };
  const absl::Status read = replay::ReadSettingsFile(disk, PathIn(directory), take);
  if (!absl::IsNotFound(read)) RETURN_IF_ERROR(read);
  return list;
}

absl::Status BundleList::Write(const journal::Disk& disk, const std::string& directory) const {
  std::string text = fmt::format("work {}\n", work_since);
  for (const auto& [index, url] : urls) text += fmt::format("{} {}\n", index, url);
  return journal::ReplaceFile(disk, PathIn(directory), text);
}

}  // namespace epochal::etcd
