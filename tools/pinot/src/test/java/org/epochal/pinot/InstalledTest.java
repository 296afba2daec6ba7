package org.epochal.pinot;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.pinot.spi.utils.ConsumingSegmentConsistencyModeListener;
import org.apache.pinot.spi.utils.JsonUtils;
import org.epochal.pinot.Cluster.Side;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Runs only from .ci/pinot, since it needs a whole Pinot and the release jar. */
@Tag("installed")
class InstalledTest {
  @Test
  @Timeout(value = 40, unit = TimeUnit.MINUTES)
  void theReleaseJarServesAWholePinot() throws Exception {
    try (Cluster cluster = new InstalledCluster()) {
      List<Feed> feeds = Feed.ofEveryKind(cluster);
      Scenarios.survivesKills(cluster, feeds);
      reloadsAndForcesCommits(cluster, feeds);
      Scenarios.goesBackAndReturns(cluster, feeds);
      Scenarios.awaitCommits(cluster, feeds);
      deletesAndRecreates(cluster, feeds.get(0));
    }
  }

  /** Only the plugin's side reloads, since a reload can revive rows on Pinot's manager. */
  private static void reloadsAndForcesCommits(Cluster cluster, List<Feed> feeds) throws Exception {
    cluster.admin(
        "POST",
        "/cluster/configs",
        Kind.json(
            "{'%s':'PROTECTED'}",
            ConsumingSegmentConsistencyModeListener.getInstance().getConfigKey()));
    for (Feed feed : feeds) {
      for (Side side : Side.values()) {
        String table = "/tables/" + side.table(feed.topic);
        String job =
            JsonUtils.stringToJsonNode(cluster.admin("POST", table + "/forceCommit", ""))
                .get("forceCommitJobId")
                .asText();
        Machine.eventually(
            () ->
                assertEquals(
                    0,
                    status(cluster, "/tables/forceCommitStatus/" + job)
                        .get("numberOfSegmentsYetToBeCommitted")
                        .asInt()));
      }
      List<String> segments = new ArrayList<>();
      JsonUtils.stringToJsonNode(
              cluster.admin("GET", "/tables/" + feed.table() + "/idealstate", ""))
          .get("REALTIME")
          .fieldNames()
          .forEachRemaining(segments::add);
      for (String segment : segments.subList(0, 2)) {
        Matcher job =
            Pattern.compile("job id: ([0-9a-f-]{36})")
                .matcher(
                    cluster.admin(
                        "POST", "/segments/" + feed.table() + "/" + segment + "/reload", ""));
        assertTrue(job.find());
        Machine.eventually(
            () ->
                assertEquals(
                    1,
                    status(cluster, "/segments/segmentReloadStatus/" + job.group(1))
                        .get("successCount")
                        .asInt()));
      }
    }
    Feed.produceAll(feeds, Feed.SEGMENT_ROWS);
    Feed.awaitAgreement(feeds);
  }

  private static JsonNode status(Cluster cluster, String path) throws Exception {
    return JsonUtils.stringToJsonNode(cluster.admin("GET", path, ""));
  }

  private static void deletesAndRecreates(Cluster cluster, Feed feed) throws Exception {
    for (boolean whileDown : List.of(false, true)) {
      if (whileDown) {
        cluster.stopServer(Side.OURS, true);
      }
      cluster.admin("DELETE", "/tables/" + feed.table() + "?retention=0d", "");
      Machine.eventually(() -> assertEquals(whileDown, Files.exists(feed.store())));
      Machine.eventually(() -> feed.create(Side.OURS));
      if (whileDown) {
        cluster.startServer(Side.OURS);
      }
      feed.awaitAgreement();
      feed.assertOnEpochal();
    }
    assertTrue(cluster.log(Side.OURS).contains(feed.table() + ": rebuilding the store"));
  }
}
