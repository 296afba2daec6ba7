// What the tests on a real etcd share.
#pragma once

#include <absl/strings/str_join.h>
#include <gmock/gmock.h>

#include "base/errors.h"
#include "base/mutex.h"
#include "epochal/replica.h"
#include "servers/etcd.h"
#include "tests/support/json.h"
#include "tests/support/needs.h"

namespace epochal::test {

class OnEtcd : public testing::Test {
 protected:
  virtual tools::Etcd::Settings ClusterSettings() { return {}; }

  void SetUp() override {
    NEEDS_PROGRAM("etcd");
    cluster.emplace(ClusterSettings());
    settings.endpoints = cluster->endpoints();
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
