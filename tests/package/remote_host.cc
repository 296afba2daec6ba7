#include <epochal/bundle.h>
#include <epochal/replica.h>

#include <iostream>

int main(int /*argc*/, char** argv) {
  const std::string store = argv[1];
  const auto bundle = epochal::archive::Export(store, store + ".bundle");
  if (!bundle.ok() || !absl::IsNotFound(epochal::etcd::Replica::Open(store).status())) return 1;
  std::cout << "exported " << bundle->index << "\n";
}
