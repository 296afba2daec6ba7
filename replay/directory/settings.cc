#include "replay/directory/settings.h"

#include <array>
#include <charconv>
#include <span>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "base/errors.h"
#include "base/text.h"
#include "journal/io/file.h"
#include "replay/directory/settings_file.h"

namespace epochal::replay {
namespace {

using std::chrono::seconds;

constexpr const char* kUnlimited = "unlimited";
constexpr const char* kAuto = "auto";

struct Unit {
  const char* name;
  uint64_t size;
};

// An amount is written in the first unit that divides it, so those after the unit of 1 are only
// read. A bare K, M, G or T is binary, as it is for du and for systemd.
constexpr auto kSizeUnits = std::to_array<Unit>({{"TiB", uint64_t{1} << 40},
                                                 {"TB", 1'000'000'000'000},
                                                 {"GiB", 1 << 30},
                                                 {"GB", 1'000'000'000},
                                                 {"MiB", 1 << 20},
                                                 {"MB", 1'000'000},
                                                 {"KiB", 1 << 10},
                                                 {"kB", 1000},
                                                 {"", 1},
                                                 {"B", 1},
                                                 {"T", uint64_t{1} << 40},
                                                 {"G", 1 << 30},
                                                 {"M", 1 << 20},
                                                 {"K", 1 << 10}});
constexpr auto kTimeUnits = std::to_array<Unit>(
    {{"d", 86'400}, {"h", 3600}, {"m", 60}, {"s", 1}, {"min", 60}, {"w", 604'800}});

constexpr auto kCountUnits = std::to_array<Unit>({{"", 1}});

// Parses a number, which may have a fraction, and a unit. "unlimited" parses as `unlimited`.
std::optional<uint64_t> ParseAmount(const std::string& text, std::span<const Unit> units,
                                    uint64_t unlimited) {
  if (absl::EqualsIgnoreCase(text, kUnlimited)) return unlimited;
  if (text == "0") return 0;
  if (!absl::ascii_isdigit(text[0])) return std::nullopt;
  long double number = 0;  // Holds any 64-bit integer exactly.
  const char* end =
      std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed).ptr;
  const absl::string_view name =
      absl::StripAsciiWhitespace(absl::string_view(text).substr(end - text.data()));
  for (const Unit& unit : units) {
    if (!absl::EqualsIgnoreCase(name, unit.name)) continue;
    const long double amount = number * unit.size + 0.5L;
    return amount < unlimited ? std::optional(static_cast<uint64_t>(amount)) : std::nullopt;
  }
  return std::nullopt;
}

std::string AmountText(uint64_t amount, std::span<const Unit> units, uint64_t unlimited) {
  if (amount >= unlimited) return kUnlimited;
  if (amount == 0) return "0";
  while (amount % units.front().size != 0) units = units.subspan(1);
  return fmt::format("{}{}", amount / units.front().size, units.front().name);
}

}  // namespace

Settings Settings::Defaults() {
  const Options options;
  return {options.history_bytes, options.history_age, options.readable_by, 0, UINT64_MAX};
}

Settings Settings::ChosenIn(const Options& options) {
  const Settings usual = Defaults();
  Settings chosen;
  if (options.history_bytes != usual.history_bytes) chosen.history_bytes = options.history_bytes;
  if (options.history_age != usual.history_age) {
    chosen.history_age = std::max(options.history_age, seconds(0));
  }
  if (options.readable_by != usual.readable_by) chosen.readable_by = options.readable_by;
  chosen.memory_bytes = options.memory_bytes;
  return chosen;
}

Settings Settings::Over(const Settings& weaker) const {
  return {history_bytes ? history_bytes : weaker.history_bytes,
          history_age ? history_age : weaker.history_age,
          readable_by ? readable_by : weaker.readable_by,
          memory_bytes ? memory_bytes : weaker.memory_bytes,
          keep_bundles ? keep_bundles : weaker.keep_bundles};
}

absl::Status Settings::Check() const {
  if (keep_bundles == 0) return Fail(Error::kInvalid, "keep-bundles must be at least 1");
  if (memory_bytes.value_or(0) == 0 || memory_bytes >= kMinMemoryBytes) return absl::OkStatus();
  return Fail(Error::kInvalid, "memory must be at least {}, not {} bytes",
              AmountText(kMinMemoryBytes, kSizeUnits, UINT64_MAX), *memory_bytes);
}

absl::Status Settings::Set(const std::string& name, const std::string& value) {
  const auto expected = [&](std::string_view what) {
    return Fail(Error::kInvalid, "{} must be {}, not {}", name, what, Quote(value));
  };
  if (name == "history") {
    history_bytes = ParseAmount(value, kSizeUnits, UINT64_MAX);
    if (!history_bytes) return expected("a size such as 500MB or 2GiB, or unlimited");
  } else if (name == "history-age") {
    const std::optional<uint64_t> age = ParseAmount(value, kTimeUnits, seconds::max().count());
    if (!age) return expected("a duration such as 90m, 12h or 7d, or unlimited");
    history_age = seconds(*age);
  } else if (name == "readable-by") {
    const bool group = absl::EqualsIgnoreCase(value, "group");
    if (!group && !absl::EqualsIgnoreCase(value, "owner")) return expected("owner or group");
    readable_by = group ? ReadableBy::kGroup : ReadableBy::kOwner;
  } else if (name == "keep-bundles") {
    keep_bundles = ParseAmount(value, kCountUnits, UINT64_MAX);
    if (!keep_bundles) return expected("a number, or unlimited");
  } else if (name == "memory") {
    const bool automatic = absl::EqualsIgnoreCase(value, kAuto);
    memory_bytes = automatic ? 0 : ParseAmount(value, kSizeUnits, UINT64_MAX);
    if (!memory_bytes || (memory_bytes == 0 && !automatic))
      return expected("a size such as 4GiB, or auto");
  } else {
    return UnknownSetting(name);
  }
  return Check();
}

std::vector<std::pair<std::string, std::string>> Settings::Texts() const {
  std::vector<std::pair<std::string, std::string>> texts;
  if (history_bytes)
    texts.emplace_back("history", AmountText(*history_bytes, kSizeUnits, UINT64_MAX));
  if (history_age) {
    texts.emplace_back("history-age",
                       AmountText(history_age->count(), kTimeUnits, seconds::max().count()));
  }
  if (readable_by) {
    texts.emplace_back("readable-by", readable_by == ReadableBy::kGroup ? "group" : "owner");
  }
  if (memory_bytes) {
    texts.emplace_back(
        "memory", memory_bytes == 0 ? kAuto : AmountText(*memory_bytes, kSizeUnits, UINT64_MAX));
  }
  if (keep_bundles)
    texts.emplace_back("keep-bundles", AmountText(*keep_bundles, kCountUnits, UINT64_MAX));
  return texts;
}

std::string SettingsPath(const std::string& directory) { return directory + "/settings"; }

absl::StatusOr<Settings> ReadSettings(const journal::Disk& disk, const std::string& directory) {
  Settings settings;
  const absl::Status read =
      ReadSettingsFile(disk, SettingsPath(directory), std::bind_front(&Settings::Set, &settings));
  if (!absl::IsNotFound(read)) RETURN_IF_ERROR(read);
  return settings;
}

absl::Status WriteSettings(const journal::Disk& disk, const std::string& directory,
                           const Settings& settings) {
  std::string text;
  for (const auto& [name, value] : settings.Texts()) text += fmt::format("{} {}\n", name, value);
  return journal::ReplaceFile(disk, SettingsPath(directory), text);
}

}  // namespace epochal::replay
