package org.epochal.pinot;

import static org.junit.jupiter.api.Assertions.assertFalse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Path;
import java.util.List;
import org.apache.pinot.segment.local.upsert.TableUpsertMetadataManagerFactory;
import org.apache.pinot.spi.config.table.TableConfig;
import org.apache.pinot.spi.data.Schema;
import org.apache.pinot.spi.env.PinotConfiguration;
import org.apache.pinot.spi.utils.JsonUtils;
import org.junit.jupiter.api.Test;

class FallbackTest extends WithTwins {
  private void assertFallsBack(Kind kind, String upsert, String why) throws Exception {
    assertContains(why, warningsOf(() -> start(kind, upsert)));
    assertFalse(twins.servedByEpochal());
    twins.segment("a 1 1", "a 2 2");
    twins.assertAgree("on Pinot's own manager");
  }

  @Test
  void consistentDeletes() throws Exception {
    assertFallsBack(
        Kind.DELETED_TTL,
        "'snapshot':'ENABLE','enableDeletedKeysCompactionConsistency':true",
        "enableDeletedKeysCompactionConsistency");
  }

  @Test
  void aTtlOnDecimals() throws Exception {
    assertFallsBack(Kind.COMPOSITE, "'deletedKeysTTL':5", "a TTL needs");
  }

  @Test
  void aMalformedSetting() throws Exception {
    assertFallsBack(
        Kind.SYNC,
        "'metadataManagerConfigs':{'epochal.historyBytes':'1GB'}",
        "epochal.historyBytes must be a whole number");
  }

  @Test
  void aBudgetThatIsTooSmall() throws Exception {
    assertFallsBack(
        Kind.FULL,
        "'metadataManagerConfigs':{'epochal.memoryBytes':'4096'}",
        "epochal.memoryBytes must be at least 16777216");
  }

  @Test
  void aStoreThatCannotBeCreated() throws Exception {
    assertFallsBack(
        Kind.FULL, "'metadataManagerConfigs':{'epochal.directory':'/dev/null'}", "/dev/null");
  }

  @Test
  void anOfflineTable() throws Exception {
    start(Kind.FULL);
    ObjectNode json =
        Kind.withEpochal(Kind.FULL.config("t"), true)
            .put("tableName", "t_OFFLINE")
            .put("tableType", "OFFLINE");
    TableConfig config = JsonUtils.jsonNodeToObject(json, TableConfig.class);
    Schema schema = Schema.fromString(Kind.FULL.schema("t").toString());
    assertContains(
        "only REALTIME",
        warningsOf(
            () ->
                TableUpsertMetadataManagerFactory.create(
                    new PinotConfiguration(), config, schema, twins.stock.table, null)));
  }

  @Test
  void aNativeLibraryThatDoesNotLoad() throws Exception {
    start(Kind.FULL);
    String output =
        Machine.run(
            0,
            Machine.java(
                "-Dlog.level=warn",
                "-Dzookeeper.shared=true",
                "-Depochal.tmpdir=/missing",
                Probe.class.getName(),
                twins.catalog.table,
                folder.resolve("child").toString()));
    assertContains("cannot load Epochal's native library", output);
    assertContains("served by ConcurrentMapPartitionUpsertMetadataManager", output);
  }

  @Test
  void anOlderPinot() throws Exception {
    start(Kind.FULL);
    List<String> command = Machine.java("-Dlog.level=warn", OlderProbe.class.getName());
    int classPath = command.indexOf("-cp") + 1;
    command.set(classPath, "dependency/older-pinot.jar:" + command.get(classPath));
    assertContains("whose upsert classes differ", Machine.run(0, command));
  }

  static final class Probe {
    private Probe() {}

    public static void main(String[] args) throws Exception {
      Replica replica =
          new Replica(
              new Catalog(args[0]),
              Path.of(args[1]),
              Kind.FULL.schema(args[0]),
              Kind.withEpochal(Kind.FULL.config(args[0]), true));
      replica.start();
      System.out.println("served by " + replica.manager().getClass().getSimpleName());
      System.exit(0);
    }
  }

  /** Makes the two calls by which any release of Pinot reaches the plugin. */
  static final class OlderProbe {
    private OlderProbe() {}

    public static void main(String[] args) {
      new EpochalUpsertManager().initCustomVariables();
    }
  }
}
