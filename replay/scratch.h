#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

namespace epochal::replay {

// A new directory, removed at the end with all that it holds. Throws if it cannot be made.
class Scratch {
 public:
  explicit Scratch(const std::filesystem::path& parent = DefaultParent())
      : path_(parent / "epochal-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category(), "cannot create " + path_);
    }
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  // The standard library's error for a missing one would not name it.
  static const char* DefaultParent() {
    const char* named = std::getenv("TMPDIR");
    return named == nullptr || *named == '\0' ? "/tmp" : named;
  }

  std::string path_;
};

}  // namespace epochal::replay
