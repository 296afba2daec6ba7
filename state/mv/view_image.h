// A view as the values of an image.
#pragma once

#include "state/image/parts.h"

namespace epochal::state {

// Saves the view in the form that releases at store level `level` can read.
void SaveView(const std::string& key, const View& view, int level, Saver& saver);

class ViewLoader {
 public:
  explicit ViewLoader(State& state) : state_(state) {}

  // Returns false if the entry is no part of a view. Throws if it is malformed.
  bool Add(wire::ImageEntry::Reader entry);

 private:
  void Add(wire::ImageView::Reader stored);
  void Add(wire::ImageCause::Reader stored);
  void Add(wire::ImageViewPartition::Reader stored);
  void Add(wire::Task::Reader stored, std::optional<Route> route = {}, uint64_t rebuilt = 0);
  void Add(wire::ImageTask::Reader stored);
  void Add(wire::ImageRefresh::Reader stored);
  void Add(wire::ImagePending::Reader stored);

  template <typename List>
  void AddAll(List list) {
    for (const auto stored : list) Add(stored);
  }

  State& state_;
  // What the next entries belong to.
  View* view_ = nullptr;
  std::vector<Cow<Cause>> causes_;
};

}  // namespace epochal::state
