// The C API, with C++ lifetimes and parsed answers.
#pragma once

#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "epochal/epochal.h"
#include "tests/support/json.h"

namespace epochal::test {

using Handle = std::unique_ptr<epochal_handle, decltype(&epochal_free)>;
using CResult = std::unique_ptr<epochal_result, decltype(&epochal_result_free)>;

struct Entry {
  std::string name{};
  int64_t value = 0;
  uint32_t flags = 0;
  uint32_t doc = 0;
  std::string text{};

  bool operator==(const Entry&) const = default;
};

inline std::string Pack(const std::vector<Entry>& entries) {
  std::string bytes;
  for (const Entry& entry : entries) {
    const epochal_entry head{{entry.value},
                             entry.doc,
                             entry.flags,
                             static_cast<uint32_t>(entry.name.size()),
                             static_cast<uint32_t>(entry.text.size())};
    const size_t end = bytes.size() + epochal_entry_size(&head);
    bytes.append(reinterpret_cast<const char*>(&head), sizeof(head));
    (bytes += entry.name + entry.text).resize(end);
  }
  return bytes;
}

inline std::vector<Entry> Unpack(const void* data, size_t size) {
  std::vector<Entry> entries;
  const char* at = static_cast<const char*>(data);
  for (const char* const end = at + size; at != end;) {
    const auto& head = *reinterpret_cast<const epochal_entry*>(at);
    const char* const name = at + sizeof(head);
    entries.push_back({{name, head.name_size},
                       head.value.integer,
                       head.flags,
                       head.doc,
                       {name + head.name_size, head.text_size}});
    at += epochal_entry_size(&head);
  }
  return entries;
}

// Makes calls on one result.
class Caller {
 public:
  Handle Open(const std::string& path, const char* options, epochal_callback callback = nullptr,
              void* context = nullptr) {
    epochal_handle* store = nullptr;
    Check(epochal_open(path.c_str(), options, callback, context, &store, get()));
    return {store, epochal_free};
  }

  // Null on error.
  Handle Take(const Handle& from, const std::string& request) {
    epochal_handle* taken = nullptr;
    Check(epochal_take(from.get(), request.c_str(), &taken, get()));
    return {taken, epochal_free};
  }

  Json Call(const Handle& handle, const std::string& request) {
    return Check(epochal_call(handle.get(), request.c_str(), get()));
  }

  Json Packed(const Handle& handle, const std::string& request, std::string_view input = {}) {
    return Check(
        epochal_call_packed(handle.get(), request.c_str(), input.data(), input.size(), get()));
  }

  epochal_result* get() const { return result_.get(); }
  Json answer() const { return Json::parse(result_->json); }
  std::vector<Entry> entries() const { return Unpack(result_->packed, result_->packed_size); }
  std::string bytes() const {
    return {static_cast<const char*>(result_->packed), result_->packed_size};
  }

 private:
  Json Check(int code) const {
    Json json = answer();
    Require(std::strlen(result_->json) == result_->json_size, "the size is wrong");
    Require(json.value("error", "ok") == ErrorName(static_cast<Error>(code)), "the code is wrong");
    Require(json.value("index", uint64_t{0}) == result_->index, "the index is wrong");
    Require(code == EPOCHAL_OK || result_->packed_size + result_->changes_size == 0,
            "an error has data");
    return json;
  }

  CResult result_{epochal_result_new(), epochal_result_free};
};

}  // namespace epochal::test
