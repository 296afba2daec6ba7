// What the tests on a real etcd share.
#pragma once

#include <absl/strings/str_join.h>
#include <gmock/gmock.h>

#include "base/errors.h"
#include "base/mutex.h"
#include "replay/replica/follower.h"
#include "servers/etcd.h"
#include "tests/support/json.h"
#include "tests/support/needs.h"

namespace epochal::test {

inline constexpr std::chrono::seconds kLongLease{3600};

class OnEtcd : public testing::Test {
 protected:
  virtual tools::Etcd::Settings ClusterSettings() { return {}; }

  void SetUp() override {
    NEEDS_PROGRAM("etcd");
    cluster.emplace(ClusterSettings());
    settings.endpoints = cluster->endpoints();
    // No test depends on a renewal that comes in time. Those that need a lease to end call
    // EndLeases.
    options.lease = kLongLease;
    setenv("EPOCHAL_ETCD_LEASE", std::to_string(kLongLease.count()).c_str(), 1);
    options.store.logger = [this](Severity severity, std::string_view message) {
      const MutexLock lock(log_mutex_);
      if (severity == Severity::kError) errors_ += std::string(message) + "\n";
    };
  }

  // A follower in the directory of that name, which is attached if it is new.
  std::unique_ptr<etcd::Replica> Open(const std::string& name) {
    if (!std::filesystem::exists(scratch / name))
      Must(etcd::Init(scratch / name, settings, options));
    return Must(etcd::Replica::Open(scratch / name, options));
  }

  std::unique_ptr<etcd::Replica> OpenWriter(const std::string& name) {
    auto writer = Open(name);
    Must(writer->Promote(/*force=*/true));
    return writer;
  }

  // A writer whose clock is `timers`, in a directory that is attached if it is new.
  std::shared_ptr<replay::Engine> OpenWriterOn(journal::Timers& timers, const std::string& name) {
    Open(name);
    const auto replica = Must(etcd::Follower::Open(scratch / name, options, {.timers = &timers}));
    Must(replica.follower->Promote(/*force=*/false));
    return replica.engine;
  }

  // Does what etcd does to a lease that is not renewed.
  void EndLeases() {
    const Json reply = Json::parse(cluster->Post(0, "lease/leases", "{}"));
    for (const Json& lease : reply.at("leases")) cluster->Post(0, "lease/revoke", lease.dump());
  }

  // By the command line.
  std::string Attach(const std::string& name, std::vector<std::string> more = {}) const {
    more.insert(more.begin(),
                {"init", scratch / name, "--etcd", absl::StrJoin(settings.endpoints, ","),
                 "--prefix", settings.prefix});
    Succeed(more);
    return scratch / name;
  }

  static absl::Status Create(etcd::Replica& replica, const std::string& view) {
    return replica.store().Commit(CreateMv{.mv = view}).status();
  }

  static void ExpectAlike(etcd::Replica& writer, etcd::Replica& follower) {
    Must(follower.WaitFor(Must(writer.store().GetIndex())));
    EXPECT_EQ(Must(follower.store().GetStateHash()), Must(writer.store().GetStateHash()));
  }

  std::string LoggedErrors() {
    const MutexLock lock(log_mutex_);
    return errors_;
  }

  const replay::Scratch scratch;
  std::optional<tools::Etcd> cluster;
  etcd::Settings settings{.endpoints = {}, .prefix = "sales"};
  etcd::ReplicaOptions options;

 private:
  Mutex log_mutex_;
  std::string errors_ ABSL_GUARDED_BY(log_mutex_);
};

}  // namespace epochal::test
