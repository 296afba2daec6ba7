package org.epochal.pinot;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.util.List;
import org.apache.pinot.common.utils.LLCSegmentName;
import org.epochal.pinot.Cluster.Side;

/** What both clusters are put through. */
final class Scenarios {
  private Scenarios() {}

  /** Kills the plugin's server while it commits, and again while it recovers and catches up. */
  static void survivesKills(Cluster cluster, List<Feed> feeds) throws Exception {
    Feed.produceAll(feeds, Feed.SEGMENT_ROWS + 20);
    Feed.awaitAgreement(feeds);
    awaitCommits(cluster, feeds);
    for (int kill = 0; kill < 2; kill++) {
      int before = sealedSegments(feeds);
      for (Feed feed : feeds) {
        // With one replica, Pinot itself loses a pauseless segment whose server dies in its commit.
        feed.produce(feed.kind == Kind.PAUSELESS ? 5 : Feed.SEGMENT_ROWS);
      }
      Machine.eventually(() -> assertTrue(sealedSegments(feeds) > before + 3));
      cluster.stopServer(Side.OURS, true);
      cluster.startServer(Side.OURS);
    }
    Feed.awaitAgreement(feeds);
    for (Feed feed : feeds) {
      feed.assertOnEpochal();
    }
    assertFalse(cluster.log(Side.OURS).contains("rebuilding"), "a store was rebuilt");
  }

  /** A pauseless table consumes on before its commit has ended. */
  static void awaitCommits(Cluster cluster, List<Feed> feeds) throws Exception {
    for (Feed feed : feeds) {
      String metadata = "/segments/" + feed.table() + "/zkmetadata";
      Machine.eventually(
          () -> assertFalse(cluster.admin("GET", metadata, "").contains("COMMITTING")));
    }
  }

  private static int sealedSegments(List<Feed> feeds) {
    int count = 0;
    for (Feed feed : feeds) {
      count +=
          feed.store()
              .getParent()
              .toFile()
              .list((folder, name) -> LLCSegmentName.of(name) != null)
              .length;
    }
    return count;
  }

  /**
   * Takes the line out, restarts, consumes, and puts it back. Tables with a TTL stay on the plugin,
   * since on Pinot's manager a restart changes their rows. {@link HistoriesTest} takes them back.
   */
  static void goesBackAndReturns(Cluster cluster, List<Feed> feeds) throws Exception {
    for (boolean on : List.of(false, true)) {
      for (Feed feed : feeds) {
        feed.useEpochal(on || feed.kind.hasTtl());
      }
      awaitCommits(cluster, feeds);
      cluster.stopServer(Side.OURS, false);
      cluster.startServer(Side.OURS);
      Feed.produceAll(feeds, Feed.SEGMENT_ROWS);
      Feed.awaitAgreement(feeds);
      for (Feed feed : feeds) {
        assertEquals(
            on || feed.kind.hasTtl(), Files.exists(feed.store().resolve("socket")), feed.topic);
      }
    }
  }
}
