package org.epochal.pinot;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.epochal.pinot.Cluster.Side;
import org.junit.jupiter.api.Test;

class ClusterTest {
  @Test
  void thePluginGivesTheResultsOfACleanRunOnPinotsManager() throws Exception {
    try (Cluster cluster = new MavenCluster()) {
      List<Feed> feeds = Feed.ofEveryKind(cluster);
      Scenarios.survivesKills(cluster, feeds);
      Scenarios.goesBackAndReturns(cluster, feeds);
      try (Machine.Disk disk = new Machine.Disk(cluster.folder.resolve("disk"))) {
        Feed feed =
            new Feed(
                cluster,
                Kind.PARTIAL,
                "faults",
                "'hashFunction':'NONE','metadataManagerConfigs':{'epochal.directory':'"
                    + disk.path
                    + "'}");
        feed.produce(10);
        feed.awaitAgreement();
        waitsForRoom(cluster, feed, disk);
        stopsWithItsStore(cluster, feed, disk.path.resolve(feed.table()));
      }
    }
  }

  private static void waitsForRoom(Cluster cluster, Feed feed, Machine.Disk disk) throws Exception {
    disk.fill();
    feed.produce(Feed.SEGMENT_ROWS, "x".repeat(60_000)); // More than the journal has in reserve.
    Machine.eventually(
        () -> assertTrue(cluster.log(Side.OURS).contains(feed.table() + " is waiting")));
    assertThrows(AssertionError.class, () -> feed.rows(Side.OURS));
    disk.free();
    feed.awaitAgreement();
  }

  private static void stopsWithItsStore(Cluster cluster, Feed feed, Path store) throws Exception {
    Files.delete(store.resolve("lock"));
    Machine.eventually(() -> assertTrue(cluster.log(Side.OURS).contains("lock")));
    feed.produce(10);
    String states = "/tables/" + feed.table() + "/idealstate";
    Machine.eventually(
        () ->
            assertEquals(2, cluster.admin("GET", states, "").split(":\"OFFLINE\"", -1).length - 1));

    cluster.stopServer(Side.OURS, false);
    cluster.startServer(Side.OURS);
    cluster.admin("POST", "/tables/" + feed.table() + "/resumeConsumption", "");
    feed.awaitAgreement();
  }
}
