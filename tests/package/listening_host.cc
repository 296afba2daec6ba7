#include <epochal/listener.h>
#include <epochal/store.h>

#include <filesystem>
#include <iostream>

int main(int /*argc*/, char** argv) {
  const auto store = epochal::Store::Open(argv[1]);
  if (!store.ok()) return 1;
  const auto listener = epochal::Listener::Start(**store);
  if (!listener.ok() || !std::filesystem::is_socket(std::string(argv[1]) + "/socket")) return 1;
  std::cout << "listening\n";
}
