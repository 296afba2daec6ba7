#include "servers/etcd.h"

#include <fmt/core.h>

#include "tools/must.h"

namespace epochal::tools {
namespace {

std::string MemberOf(const std::string& json, const std::string& name) {
  const std::string start = fmt::format("\"{}\":\"", name);
  const size_t at = json.find(start);
  return at == std::string::npos
             ? ""
             : json.substr(at + start.size(),
                           json.find('"', at + start.size()) - at - start.size());
}

}  // namespace

Etcd::Etcd(Settings settings)
    : settings_(std::move(settings)),
      scratch_(settings_.parent),
      client_(settings_.tls),
      processes_(settings_.nodes) {
  for (size_t node = 0; node < settings_.nodes; ++node) {
    endpoints_.push_back(
        fmt::format("http{}://127.0.0.1:{}", settings_.tls.ca_file.empty() ? "" : "s", FreePort()));
    peers_.push_back(fmt::format("http://127.0.0.1:{}", FreePort()));
  }
  for (size_t node = 0; node < settings_.nodes; ++node) Start(node);
  Leader();
}

void Etcd::Start(size_t node) {
  std::string cluster;
  for (size_t i = 0; i < peers_.size(); ++i)
    cluster += fmt::format("{}n{}={}", i == 0 ? "" : ",", i, peers_[i]);
  const std::string name = fmt::format("n{}", node);
  std::vector<std::string> command = {FindProgram("etcd").value_or("etcd"),
                                      "--name=" + name,
                                      "--data-dir=" + scratch_ / name,
                                      "--initial-cluster=" + cluster,
                                      "--listen-client-urls=" + endpoints_[node],
                                      "--advertise-client-urls=" + endpoints_[node],
                                      "--listen-peer-urls=" + peers_[node],
                                      "--initial-advertise-peer-urls=" + peers_[node],
                                      "--logger=zap"};
  command.insert(command.end(), settings_.flags.begin(), settings_.flags.end());
  processes_[node] = Must(Process::Start(command, {.error_file = scratch_ / name + ".log"}));
}

size_t Etcd::Leader() {
  std::optional<size_t> leader;
  WaitUntil("etcd", [&] {
    leader.reset();
    for (size_t node = 0; node < processes_.size(); ++node) {
      if (processes_[node] == nullptr) continue;
      const std::string status = Post(node, "maintenance/status", "{}");
      if (MemberOf(status, "leader").empty()) return false;
      if (MemberOf(status, "leader") == MemberOf(status, "member_id")) leader = node;
    }
    return leader.has_value();
  });
  return *leader;
}

std::string Etcd::Post(size_t node, const std::string& path, const std::string& body) {
  std::string reply;
  const auto keep = [&reply](std::string_view bytes) {
    reply += bytes;
    return absl::OkStatus();
  };
  client_
      .Send({.method = "POST",
             .url = endpoints_[node] + "/v3/" + path,
             .body = {body},
             .patience = std::chrono::seconds(10),
             .on_body = keep})
      .IgnoreError();
  return reply;
}

}  // namespace epochal::tools
