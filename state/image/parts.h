// What the savers and loaders of views and of tables share. values.h is the entry point.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>

#include "schema/image.capnp.h"
#include "schema/wire.h"
#include "state/image/values.h"

namespace epochal::state {

using EntryBuilder = wire::ImageEntry::Builder;

// Writes an image's values to a sink. Once the sink has failed, Put does nothing.
class Saver {
 public:
  Saver(KeysAs form, ImageSink& sink) : form_(form), sink_(sink) {}

  // LMDB's keys are too short for users' names, so everything is numbered.
  static std::string Key(std::string_view parent, uint32_t number);

  void Put(const std::string& key, const std::function<void(EntryBuilder)>& build);
  void Put(const std::string& key, const Page& page);
  void Put(const std::string& key, const LazyPage& page);

  KeysAs form() const { return form_; }
  const absl::Status& status() const { return status_; }

 private:
  const KeysAs form_;
  ImageSink& sink_;
  absl::Status status_;
};

// Stores nothing for an owner without attributes, so that its bytes are those of earlier levels.
template <typename Builder>
void SaveAttributes(const AttributeMap& attributes, Builder out) {
  if (!attributes.empty())
    schema::FillAttributes(out.initAttributes(attributes.size()), attributes);
}

// Yields the next of the values that follow an entry. Throws if there is none.
using NextValue = std::function<std::string_view()>;

// Cap'n Proto's getters throw on bad bytes, so the checks beside them do the same.
inline void Expect(bool condition, const char* complaint) {
  if (!condition) throw std::runtime_error(complaint);
}

template <typename Enum, typename Stored>
Enum EnumOf(Stored stored, Enum last) {
  Expect(static_cast<uint16_t>(stored) <= static_cast<uint16_t>(last), "a choice is unknown");
  return static_cast<Enum>(stored);
}

// Adds `key` at the end of `map`. An image is sorted, so this throws if `key` is out of order.
template <typename Key, typename Value, typename K>
Value& AddLast(CowMap<Key, Value>& map, const K& key) {
  Expect(map.empty() || map.back().first < key, "names are out of order");
  return map[key];
}

template <typename T>
T& Parent(T* parent) {
  Expect(parent != nullptr, "a value belongs to nothing");
  return *parent;
}

}  // namespace epochal::state
