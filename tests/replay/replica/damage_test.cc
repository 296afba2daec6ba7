// Keys in etcd, and bundles in the archive, that are lost or were changed by others.
#include "journal/etcd/writer.h"
#include "replay/replica/remote_store.h"
#include "tests/replay/replica/cluster.h"

namespace epochal::test {
namespace {

using testing::HasSubstr;

class EtcdDamage : public OnEtcd {
 protected:
  // A replica with three operations, in a frame each.
  std::string Filled() {
    const auto writer = OpenWriter("a");
    for (const char* view : {"u", "v", "w"}) Must(Create(*writer, view));
    return scratch / "a";
  }

  std::shared_ptr<journal::etcd::Keyspace> Keys() const {
    return Must(etcd::RemoteStore::Open(scratch / "a"))->keys();
  }
};

TEST_F(EtcdDamage, KeysThatAreLostOrForeignAreDamage) {
  const std::string a = Filled();
  const auto erase = [keys = Keys()](const journal::etcd::Keys& range) {
    Must(keys->client().Run(journal::etcd::Transaction().Delete(range)));
  };
  erase({"sales/@frames/00000000000000000002.000"});
  EXPECT_THAT(Refusal({"dump", a}, "", 3), HasSubstr("the frame with index 2 is missing"));
  EXPECT_EQ(JsonOf({"repair", a}, 3)["savable"], Json::parse(R"([{"from":0,"to":1}])"));
  erase({"sales/", "sales0"});
  EXPECT_THAT(Refusal({"apply", a, "--create"}, "", 3), HasSubstr("holds no store"));
  Attach("b");
  EXPECT_THAT(Refusal({"dump", a}, "", 3), HasSubstr("holds another store"));
}

TEST_F(EtcdDamage, AChangedValueIsNamed) {
  const std::string a = Filled();
  const auto keys = Keys();
  const auto get = [&keys](const std::string& key) {
    return Must(keys->client().Run(journal::etcd::Transaction().Get({key})))
        .found[0]
        .value()
        .value_or("");
  };
  const std::string frame = get(keys->FrameKey(2));
  for (const auto& [key, value, exit, complaint] :
       std::vector<std::tuple<std::string, std::string, int, std::string>>{
           {keys->MetaKey("store"), "2", 4, "format is version 2"},
           {keys->MetaKey("head"), "?", 3, "missing or malformed"},
           {keys->MetaKey("head"), "3 0", 3, "another history"},
           {keys->FrameKey(2), frame.substr(0, frame.size() - 1), 3,
            "index 2 is missing or does not verify"},
           {keys->CheckpointKey(1), "?", 3, "no checkpoint"}}) {
    const std::string before = get(key);
    Must(keys->client().Run(journal::etcd::Transaction().Put(key, value)));
    EXPECT_THAT(Refusal({"apply", a}, "", exit), HasSubstr(complaint));
    Must(keys->client().Run(journal::etcd::Transaction().Put(key, before)));
  }
}

TEST_F(EtcdDamage, NoSecondHashIsPublishedAndNoTrimGoesWithoutABundle) {
  Filled();
  const auto term = Must(journal::etcd::Term::Take(Keys(), {"test"}));
  Must(journal::etcd::RecordCheckpoint(*term, 3, {1, 7}));
  EXPECT_TRUE(absl::IsDataLoss(journal::etcd::RecordCheckpoint(*term, 3, {1, 8})));
  EXPECT_TRUE(absl::IsFailedPrecondition(journal::etcd::TrimTo(*term, 3)));
  EXPECT_TRUE(absl::IsAlreadyExists(journal::etcd::Term::Bootstrap(Keys(), {}).status()));
}

TEST_F(EtcdDamage, NoFollowerStartsFromABundleThatIsMissingOrAnother) {
  settings.archive = scratch / "archive";
  const std::string a = Filled();
  const std::string b = Attach("b");
  Succeed({"checkpoint", a, "--trim"});
  const std::string bundle = Must(Keys()->Look()).checkpoints.at(3).bundle;
  std::filesystem::remove(bundle);
  EXPECT_THAT(Refusal({"dump", b}, "", 5), HasSubstr("starts from a bundle"));
  Succeed({"apply", a}, R"({"op":"dropMv","mv":"u"})");
  Succeed({"export", a, "-o", bundle});
  EXPECT_THAT(Refusal({"dump", b}, "", 3), HasSubstr("not the bundle that was exported"));
}

}  // namespace
}  // namespace epochal::test
