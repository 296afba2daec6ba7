package org.epochal.pinot;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import org.apache.pinot.spi.utils.JsonUtils;
import org.epochal.pinot.Cluster.Side;

/** A topic of seeded random rows, and a table on each side of a cluster that consumes it. */
final class Feed {
  static final int SEGMENT_ROWS = 60;

  final Kind kind;
  final String topic;
  private final Cluster cluster;
  private final Random random;
  private final ObjectNode stream;
  private final String upsert;
  private int clock;
  private long round;

  /** {@code upsert} has further members for the upsertConfig of the plugin's table. */
  Feed(Cluster cluster, Kind kind, String topic, String upsert) throws Exception {
    this.cluster = cluster;
    this.kind = kind;
    this.topic = topic;
    this.upsert = upsert;
    random = new Random(topic.hashCode());
    stream =
        cluster
            .createTopic(topic)
            .put("realtime.segment.flush.threshold.segment.rows", "" + SEGMENT_ROWS);
    for (Side side : Side.values()) {
      create(side);
    }
  }

  static List<Feed> ofEveryKind(Cluster cluster) throws Exception {
    List<Feed> feeds = new ArrayList<>();
    for (Kind kind : Kind.values()) {
      feeds.add(new Feed(cluster, kind, kind.name().toLowerCase(Locale.ROOT), ""));
    }
    return feeds;
  }

  void create(Side side) throws Exception {
    cluster.admin("POST", "/schemas", kind.schema(side.table(topic)));
    cluster.admin("POST", "/tables", config(side, side == Side.OURS));
  }

  /** Takes the line out of the plugin's table, or puts it back, for the next start. */
  void useEpochal(boolean on) throws Exception {
    cluster.admin("PUT", "/tables/" + Side.OURS.table(topic), config(Side.OURS, on));
  }

  private ObjectNode config(Side side, boolean epochal) {
    ObjectNode config = Kind.withEpochal(kind.config(side.table(topic)), epochal);
    config.withObject("/tenants").put("server", side.tenant());
    config.withObject("/upsertConfig").setAll(Kind.json("{%s}", epochal ? upsert : ""));
    ((ObjectNode) config.at("/ingestionConfig/streamIngestionConfig/streamConfigMaps/0"))
        .setAll(stream);
    return config;
  }

  String table() {
    return Side.OURS.table(topic) + "_REALTIME";
  }

  Path store() {
    return cluster.data(Side.OURS).resolve(table()).resolve("_epochal");
  }

  void produce(int rows) throws Exception {
    produce(rows, "");
  }

  /**
   * Adds rows to each partition, and then one that marks the end. {@code padding} lengthens the
   * keys.
   */
  void produce(int rows, String padding) throws Exception {
    round++;
    for (int partition = 0; partition < FileStream.PARTITIONS; partition++) {
      List<String> messages = new ArrayList<>();
      for (int i = 0; i < rows; i++) {
        Map<String, Object> row = kind.row(random, partition, clock + i / 4);
        row.put("id", row.get("id") + padding);
        messages.add(JsonUtils.objectToString(row));
      }
      messages.add(
          JsonUtils.objectToString(
              kind.row("end " + round + "-" + partition, clock + rows / 4, -round)));
      cluster.produce(topic, partition, messages);
    }
    clock += rows / 4;
  }

  /** Returns a side's rows, and fails unless it has consumed all that was produced. */
  String rows(Side side) throws Exception {
    String from = " FROM " + side.table(topic) + "_REALTIME";
    assertEquals(
        "[[2]]",
        cluster.query(side, "SELECT COUNT(*)" + from + " WHERE n = " + -round),
        side.table(topic));
    return cluster.query(
        side, "SELECT id, shard, v, w, n, late" + from + " ORDER BY id, shard, n LIMIT 100000");
  }

  void awaitAgreement() throws Exception {
    Machine.eventually(() -> assertEquals(rows(Side.STOCK), rows(Side.OURS), topic));
  }

  static void produceAll(List<Feed> feeds, int rows) throws Exception {
    for (Feed feed : feeds) {
      feed.produce(rows);
    }
  }

  static void awaitAgreement(List<Feed> feeds) throws Exception {
    for (Feed feed : feeds) {
      feed.awaitAgreement();
    }
  }

  /** Checks that the running server has this table on the plugin, and with keys. */
  void assertOnEpochal() throws IOException {
    JsonNode info = JsonUtils.stringToJsonNode(Machine.epochal(0, "info", store(), "--json"));
    assertTrue(info.at("/health/ok").asBoolean(), info::toString);
    assertTrue(info.at("/tables/" + table() + "/keyCount").asLong() > 0, info::toString);
  }
}
