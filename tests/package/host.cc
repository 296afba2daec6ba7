#include <epochal/store.h>

#include <iostream>

int main(int /*argc*/, char** argv) {
  const auto store = epochal::Store::Open(argv[1], {.create_if_missing = true});
  if (!store.ok() || !(*store)->Commit(epochal::CreateMv{.mv = "daily"}).ok()) return 1;
  std::cout << "index " << (*store)->GetIndex().value_or(0) << "\n";
}
