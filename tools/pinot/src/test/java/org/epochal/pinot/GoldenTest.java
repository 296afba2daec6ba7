package org.epochal.pinot;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.pinot.spi.utils.JsonUtils;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Holds the plugin to what its first release stored. If a key, a value or an attribute were stored
 * in another way under the same {@code layout}, an upgraded server would misread its store.
 */
class GoldenTest extends WithTwins {
  private static final Path GOLDEN =
      Path.of(System.getProperty("epochal.source"), "tests/golden/pinot/layout-1.json");

  /** Together these have every hash function and every type of comparison value. */
  @ParameterizedTest
  @EnumSource(
      names = {
        "PARTIAL",
        "DROP_LATE",
        "MARK_LATE",
        "DELETED_TTL",
        "BOTH_TTLS",
        "COMPOSITE",
        "SEVERAL",
        "SYNC"
      })
  void theSameRowsAreStoredInTheSameWay(Kind kind) throws Exception {
    start(kind);
    twins.segment("a -1 1", "b 1 2");
    twins.segment("b 2", "c 3 3");
    twins.startConsuming();
    twins.consume("d", 2, 4);
    twins.ours.close();
    assertEquals(JsonUtils.stringToJsonNode(Files.readString(GOLDEN)).get(kind.name()), stored());
  }

  /** Leaves out what differs from run to run: the table's name and age, and the segments' CRCs. */
  private JsonNode stored() throws Exception {
    String dump =
        Machine.epochal(0, "dump", twins.ours.store(), "--json", "--keys")
            .replace(twins.catalog.table + "_", "table_")
            .replaceAll("created=\\d+", "created=TIME")
            .replaceAll("\"crc\":\"\\d+\"", "\"crc\":\"CRC\"");
    JsonNode table = JsonUtils.stringToJsonNode(dump).at("/tables/table_REALTIME");
    ObjectNode stored = JsonUtils.newObjectNode();
    stored.set("attributes", table.get("attributes"));
    stored.set("keys", table.at("/partitions/0/keys"));
    stored.set("segments", table.at("/partitions/0/segments"));
    stored
        .get("segments")
        .forEach(segment -> ((ObjectNode) segment).retain("state", "sequence", "attributes"));
    return stored;
  }
}
