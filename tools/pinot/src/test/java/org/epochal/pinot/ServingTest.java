package org.epochal.pinot;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.pinot.common.utils.LLCSegmentName;
import org.apache.pinot.segment.local.upsert.TableUpsertMetadataManager;
import org.apache.pinot.segment.spi.SegmentContext;
import org.apache.pinot.spi.config.table.HashFunction;
import org.apache.pinot.spi.data.readers.PrimaryKey;
import org.apache.pinot.spi.utils.ByteArray;
import org.apache.pinot.spi.utils.JsonUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.roaringbitmap.buffer.MutableRoaringBitmap;

class ServingTest extends WithTwins {
  @Test
  void anOperatorFindsTheKeyOnWhichTwoLiveReplicasDisagree() throws Exception {
    start(Kind.FULL);
    twins.stock.configure(Kind.withEpochal(Kind.FULL.config(twins.catalog.table), true));
    twins.restart(twins.stock);
    String table = twins.catalog.nameWithType();
    String sealed = twins.segment("a 1 1", "b 1 2");
    String open = twins.startConsuming();
    twins.consume("c", 2, 3);
    twins.stock.consume(open, twins.parse("b 0 4"));
    twins.ours.consume(open, twins.parse("b 7 4"));

    assertContains(
        sealed, Machine.epochal(0, "get", twins.stock.store(), "--table", table, "--key", "b"));
    assertContains(
        open, Machine.epochal(0, "get", twins.ours.store(), "--table", table, "--key", "b"));
    assertContains(
        sealed, Machine.epochal(0, "explain", twins.ours.store(), "--table", table, "--key", "b"));
    assertContains(
        "\"health\":{\"ok\":true}", Machine.epochal(0, "info", twins.ours.store(), "--json"));
    Path bundle = folder.resolve("a.bundle");
    Machine.epochal(0, "export", twins.stock.store(), "--output", bundle);
    String difference = Machine.epochal(1, "diff", bundle, twins.ours.store(), "--json");
    assertEquals(List.of("b"), JsonUtils.stringToJsonNode(difference).findValuesAsText("key"));

    Path operation =
        Files.writeString(
            folder.resolve("op"),
            "{\"op\":\"setAttributes\",\"table\":\"" + table + "\",\"remove\":[\"builtFor\"]}");
    assertContains("refused", Machine.epochal(2, "apply", twins.ours.store(), operation, "--json"));
  }

  @Test
  void keysAndMemoryAppearInTheGauges() throws Exception {
    start(Kind.FULL);
    twins.stock.close();
    String table = twins.catalog.nameWithType();
    String open = new LLCSegmentName(twins.catalog.table, 0, 0, 0).getSegmentName();
    twins.ours.startConsuming(open, 10);
    for (String row : List.of("a 1 1", "b 1 1", "a 2 1")) {
      twins.ours.consume(open, twins.parse(row));
    }
    assertEquals(2, Gauge.read("upsertPrimaryKeysCount." + table + ".0"));
    assertTrue(Gauge.read("epochalMemoryBytes." + table) > 0);
    assertTrue(Gauge.read("epochalDiskBytes." + table) > 0);
    twins.ours.close();
    assertThrows(AssertionError.class, () -> Gauge.read("epochalHealthy." + table));
  }

  @Test
  void keysOverTheStoresLimitStayApart() throws Exception {
    start(Kind.FULL);
    twins.ours.close();
    assertEquals(
        65_535,
        Keys.encode(new PrimaryKey(new Object[] {"x".repeat(65_535)}), HashFunction.NONE).length);
    Set<ByteArray> stored = new HashSet<>();
    for (String key :
        List.of("x".repeat(65_536), "x".repeat(70_000) + "a", "x".repeat(70_000) + "b")) {
      byte[] bytes = Keys.encode(new PrimaryKey(new Object[] {key}), HashFunction.NONE);
      assertEquals(65_536, bytes.length);
      assertTrue(stored.add(new ByteArray(bytes)));
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"SYNC", "SNAPSHOT"})
  void aQueryWithAViewSeesEachKeyOnceThroughCommitsRevertsAndReloads(Kind kind) throws Exception {
    start(kind, "'mode':'PARTIAL'");
    int keys = 5_000;
    String first =
        twins.segment(
            IntStream.range(0, keys).mapToObj(i -> "k" + i + " 1 1").toArray(String[]::new));
    TableUpsertMetadataManager manager = twins.ours.tableManager();
    AtomicBoolean done = new AtomicBoolean();
    CompletableFuture<Set<Integer>> counts =
        CompletableFuture.supplyAsync(
            () -> {
              Set<Integer> seen = new TreeSet<>();
              do {
                seen.add(countQueryable(manager));
              } while (!done.get());
              return seen;
            },
            task -> new Thread(task).start());
    try {
      for (int round = 2; round < 4; round++) {
        String name = twins.startConsuming();
        for (int i = 0; i < keys; i++) {
          twins.consume("k" + i * 7 % (keys - 500), round, 1);
        }
        twins.ours.announce(first);
        twins.commitFirst(name, keys / round);
      }
    } finally {
      done.set(true);
    }
    assertEquals(Set.of(keys), counts.get());
  }

  private int countQueryable(TableUpsertMetadataManager manager) {
    manager.lockForSegmentContexts();
    try {
      List<SegmentContext> contexts =
          twins.ours.everySegment.stream().map(SegmentContext::new).collect(Collectors.toList());
      manager.setSegmentContexts(contexts, Map.of());
      return contexts.stream()
          .map(SegmentContext::getQueryableDocIdsSnapshot)
          .filter(Objects::nonNull)
          .mapToInt(MutableRoaringBitmap::getCardinality)
          .sum();
    } finally {
      manager.unlockForSegmentContexts();
    }
  }
}
