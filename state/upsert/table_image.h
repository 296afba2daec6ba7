// A table as the values of an image.
#pragma once

#include "state/image/parts.h"

namespace epochal::state {

void SaveTable(const std::string& key, const std::string& name, const Table& table, Saver& saver);

class TableLoader {
 public:
  TableLoader(State& state, const NextValue& next, std::shared_ptr<const PageSource> source,
              const PieceOpener& open_piece)
      : state_(state), next_(next), source_(std::move(source)), open_piece_(open_piece) {}

  // Returns false if the entry is no part of a table. Throws if it is malformed.
  bool Add(wire::ImageEntry::Reader entry);

  // Must be called after the last entry.
  void EndPartition();

 private:
  void AddTable(wire::ImageTable::Reader stored);
  void AddPartition(wire::ImagePartition::Reader stored);
  KeyMap MapPages(capnp::List<wire::ImagePage>::Reader shapes);
  Piece PieceOf(wire::ImagePiece::Reader stored) const;
  void AddSegment(wire::ImageSegment::Reader stored);
  void AddReport(wire::ImageReport::Reader stored);

  State& state_;
  const NextValue& next_;
  const std::shared_ptr<const PageSource> source_;
  const PieceOpener& open_piece_;
  // What the next entries belong to.
  std::string table_name_;
  uint64_t place_ = 0;  // The partition's PlaceHash.
  Table* table_ = nullptr;
  Partition* partition_ = nullptr;
};

}  // namespace epochal::state
