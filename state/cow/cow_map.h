#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "state/cow/cow.h"

namespace epochal::state {

// A sorted map that is copied in O(1). It is a list of chunks, so the first change after a copy
// duplicates that list and one chunk, not the map. Any change invalidates pointers and iterators.
template <typename Key, typename Value>
class CowMap {
 public:
  using Entry = std::pair<Key, Value>;

  class Iterator {
   public:
    explicit Iterator(const Cow<std::vector<Entry>>* chunk, size_t at = 0)
        : chunk_(chunk), at_(at) {}
    const Entry& operator*() const { return (**chunk_)[at_]; }
    Iterator& operator++() {
      if (++at_ == (*chunk_)->size()) *this = Iterator(chunk_ + 1);
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    const Cow<std::vector<Entry>>* chunk_;
    size_t at_;
  };

  // Builds a map of `size` entries in linear time. `fill` is given a function from a rank to that
  // entry. It must set every entry, in any order, so that the keys ascend with the rank.
  template <typename Fill>
  static CowMap Ranked(size_t size, const Fill& fill) {
    CowMap map;
    std::vector<Entry*> starts;
    for (; map.size_ < size; map.size_ += map.chunks_->back()->size()) {
      auto chunk = Cow<Chunk>::Make(std::min(kChunkEntries, size - map.size_));
      starts.push_back(chunk.Mutable().data());
      map.chunks_.Mutable().push_back(std::move(chunk));
    }
    fill([&starts](size_t rank) -> Entry& {
      return starts[rank / kChunkEntries][rank % kChunkEntries];
    });
    return map;
  }

  Iterator begin() const { return Iterator(chunks_->data()); }
  Iterator end() const { return Iterator(chunks_->data() + chunks_->size()); }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const Entry& front() const { return chunks_->front()->front(); }
  const Entry& back() const { return chunks_->back()->back(); }

  // The first entry that is not below `key`.
  template <typename K>
  Iterator From(const K& key) const {
    if (empty() || back().first < key) return end();
    const Cow<Chunk>& chunk = (*chunks_)[ChunkFor(key)];
    return Iterator(&chunk, LowerBound(*chunk, key) - chunk->begin());
  }

  bool operator==(const CowMap& other) const {
    if (size_ != other.size_) return false;
    for (Iterator a = begin(), b = other.begin(); a != end(); ++a, ++b) {
      if (*a != *b) return false;
    }
    return true;
  }

  // Some entries around the place where `key` is or would be.
  template <typename K>
  std::span<const Entry> Near(const K& key) const {
    if (empty()) return {};
    return *(*chunks_)[ChunkFor(key)];
  }

  template <typename K>
  const Value* Find(const K& key) const {
    const std::span<const Entry> chunk = Near(key);
    const auto at = LowerBound(chunk, key);
    return at != chunk.end() && at->first == key ? &at->second : nullptr;
  }

  template <typename K>
  Value* FindMutable(const K& key) {
    if (empty()) return nullptr;
    Chunk& chunk = chunks_.Mutable()[ChunkFor(key)].Mutable();
    const auto at = LowerBound(chunk, key);
    return at != chunk.end() && at->first == key ? &at->second : nullptr;
  }

  // Adds a default value if the key is new.
  template <typename K>
  Value& operator[](const K& key) {
    auto& chunks = chunks_.Mutable();
    const bool last = empty() || back().first < key;
    // Keys that come in order, as they do from an image, fill their chunks and need no search.
    if (last && (empty() || chunks.back()->size() == kChunkEntries)) chunks.emplace_back();
    const size_t number = last ? chunks.size() - 1 : ChunkFor(key);
    Chunk& chunk = chunks[number].Mutable();
    const auto at = last ? chunk.end() : LowerBound(chunk, key);
    if (at != chunk.end() && at->first == key) return at->second;
    if (chunk.size() < kChunkEntries) {
      ++size_;
      return chunk.emplace(at, Key(key), Value())->second;
    }
    const auto middle = chunk.begin() + kChunkEntries / 2;
    auto upper = Cow<Chunk>::Make(std::move_iterator(middle), std::move_iterator(chunk.end()));
    chunk.erase(middle, chunk.end());
    chunk.shrink_to_fit();
    chunks.insert(chunks.begin() + number + 1, std::move(upper));
    return (*this)[key];
  }

  // Does nothing if the key is absent.
  template <typename K>
  void Erase(const K& key) {
    if (Find(key) == nullptr) return;
    const size_t number = ChunkFor(key);
    auto& chunks = chunks_.Mutable();
    Chunk& chunk = chunks[number].Mutable();
    chunk.erase(LowerBound(chunk, key));
    if (chunk.empty()) chunks.erase(chunks.begin() + number);
    --size_;
  }

 private:
  using Chunk = std::vector<Entry>;  // Sorted, and never empty.
  static constexpr size_t kChunkEntries = 128;

  template <typename Entries, typename K>
  static auto LowerBound(Entries& entries, const K& key) {
    return std::partition_point(entries.begin(), entries.end(),
                                [&key](const Entry& entry) { return entry.first < key; });
  }

  // The first chunk that reaches `key`, or else the last.
  template <typename K>
  size_t ChunkFor(const K& key) const {
    const auto below = [&key](const Cow<Chunk>& chunk) { return chunk->back().first < key; };
    return std::partition_point(chunks_->begin(), chunks_->end() - 1, below) - chunks_->begin();
  }

  Cow<std::vector<Cow<Chunk>>> chunks_;
  size_t size_ = 0;
};

template <typename Key>
using CowSet = CowMap<Key, std::monostate>;

}  // namespace epochal::state
