#pragma once

#include <memory>
#include <string>
#include <vector>

#include "journal/http/client.h"
#include "servers/servers.h"

namespace epochal::tools {

// A cluster of etcd on 127.0.0.1, which ends with its object. Failures are thrown.
class Etcd {
 public:
  struct Settings {
    size_t nodes = 3;
    std::vector<std::string> flags{};  // For each node.
    http::Tls tls{};                   // A client's, if the flags ask for TLS.
    std::string parent = std::filesystem::temp_directory_path();
  };

  explicit Etcd(Settings settings);

  const std::vector<std::string>& endpoints() const { return endpoints_; }

  void Kill(size_t node) { processes_[node].reset(); }
  void Signal(size_t node, int signal) const { processes_[node]->Kill(signal); }
  void Start(size_t node);  // With the data that it had.

  // Waits until every running node serves, and returns the one that leads.
  size_t Leader();

  // The body of a node's reply to a request of the gateway, such as "kv/put".
  std::string Post(size_t node, const std::string& path, const std::string& body);

 private:
  const Settings settings_;
  const replay::Scratch scratch_;
  http::Client client_;
  std::vector<std::string> endpoints_;
  std::vector<std::string> peers_;
  std::vector<std::unique_ptr<Process>> processes_;
};

}  // namespace epochal::tools
