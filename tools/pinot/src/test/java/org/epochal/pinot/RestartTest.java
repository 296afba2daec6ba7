package org.epochal.pinot;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.commons.io.FileUtils;
import org.apache.pinot.segment.local.indexsegment.immutable.ImmutableSegmentImpl;
import org.apache.pinot.segment.spi.ImmutableSegment;
import org.apache.pinot.segment.spi.V1Constants;
import org.apache.pinot.spi.config.table.HashFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class RestartTest extends WithTwins {
  @ParameterizedTest
  @EnumSource(names = {"FULL", "BOTH_TTLS", "SYNC"})
  void aRestartReadsNoRow(Kind kind) throws Exception {
    start(kind);
    twins.segment("a 1 1", "b 1 2");
    twins.segment("a 2", "c 2 3");
    twins.ours.crashAt(twins.ours.durableIndex());
    twins.ours.start();
    for (String name : twins.sealed) {
      twins.ours.announce(withoutRows(name));
    }
    assertEquals(twins.stock.docs(), twins.ours.docs());
  }

  @Test
  void anAttachedSegmentGetsNoRunsForUpdatesToSplit() throws Exception {
    start(Kind.FULL);
    String name = twins.segment("a 1", "b 1", "c 1", "d 1", "e 1", "f 1", "g 1", "h 1");
    twins.ours.close();
    twins.ours.start();
    ImmutableSegment segment = withoutRows(name);
    twins.ours.announce(segment);
    assertEquals(8, segment.getValidDocIds().getMutableRoaringBitmap().getCardinality());
    assertFalse(segment.getValidDocIds().getMutableRoaringBitmap().hasRunCompression());
  }

  @Test
  void aSegmentWhoseRowsCannotBeReadShowsNone() throws Exception {
    start(Kind.FULL);
    String name = twins.segment("a 1 1", "a 2 2");
    twins.ours.crashAt(0);
    twins.ours.start();
    ImmutableSegment unreadable = withoutRows(name);
    assertThrows(RuntimeException.class, () -> twins.ours.announce(unreadable));
    assertTrue(unreadable.getValidDocIds().getMutableRoaringBitmap().isEmpty());
    twins.ours.announce(name);
    twins.assertAgree("after a second download");
  }

  private ImmutableSegment withoutRows(String name) throws Exception {
    ImmutableSegment segment = twins.ours.open(name);
    Field sources = ImmutableSegmentImpl.class.getDeclaredField("_dataSources");
    sources.setAccessible(true);
    ((Map<?, ?>) sources.get(segment)).clear();
    return segment;
  }

  @ParameterizedTest
  @EnumSource(names = {"FULL", "SORTED"})
  void aCrashAtAnyPointOfALargeCommitLosesNothing(Kind kind) throws Exception {
    start(kind);
    twins.segment("k1 1 1", "k7000 1 1", "k8000 9 1");
    String name = twins.startConsuming();
    for (int i = 0; i < 9_000; i++) {
      twins.consume("k" + i % 8_500, 2 + i % 3, i);
    }
    twins.commit(name);
    long last = twins.ours.durableIndex();
    Path whole = folder.resolve("whole");
    twins.ours.close();
    Files.move(twins.ours.store(), whole);
    assertEquals(
        2,
        Machine.epochal(0, "log", whole, "--from", last - 3, "--to", last - 1)
                .split("continueSegment", -1)
                .length
            - 1);
    for (long index = last - 7; index <= last; index++) {
      FileUtils.deleteDirectory(twins.ours.store().toFile());
      Machine.epochal(0, "repair", whole, "--to", twins.ours.store(), "--at", index);
      twins.restart(twins.ours);
      twins.assertAgree("after a crash at " + index + " of " + last);
      twins.ours.close();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCopyWithLowerValuesKeepsItsKeysAfterTheNextStart(boolean whileDown) throws Exception {
    start(Kind.FULL);
    String name = twins.segment("a 5 1", "b 5 2");
    List<Map<String, Object>> lower = List.of(twins.parse("a 3 3"), twins.parse("b 5 4"));
    if (whileDown) {
      twins.ours.close();
      twins.stock.build(
          name, lower.stream().map(Replica::rowOf).collect(Collectors.toList()), folder);
      twins.stock.download(name, folder);
      twins.ours.download(name, folder);
    } else {
      twins.upload(name, lower);
      assertVisible("b=4", "b=4");
    }
    twins.restart(twins.stock);
    twins.restart(twins.ours);
    assertVisible("a=3 b=4", "a=3 b=4");
    assertEquals(Map.of(0, 2L), twins.ours.tableManager().getPartitionToPrimaryKeyCount());
  }

  @Test
  void aSegmentThatComesPastTheTtlWithoutASnapshotKeepsAllItsRows() throws Exception {
    start(Kind.METADATA_TTL);
    twins.segment("a 50 1");
    String old =
        twins.upload(twins.uploadName(0, 0), List.of(twins.parse("b 1 1"), twins.parse("b 2 2")));
    twins.restart(twins.ours);
    assertVisible("a=1 b=1 b=2", "a=1 b=1 b=2");
    twins.remove(old);
    twins.assertAgree("after its removal");
  }

  @Test
  void aSweepOutlastsACrashInTheCommitAfterIt() throws Exception {
    start(Kind.DELETED_TTL);
    twins.segment("a 2", "b 90 1");
    String name = twins.startConsuming();
    twins.consume("a", 1, 5); // It would be late, had the tombstone not expired.
    long durable = twins.ours.durableIndex();
    twins.commit(name);
    twins.ours.crashAt(durable);
    twins.restart(twins.ours);
    assertVisible("a=5 b=1", "a=5 b=1");
  }

  @Test
  void aLateRowThatIsConsumedBeforeItsKeyIsLoadedEndsUpHidden() throws Exception {
    start(Kind.DROP_LATE);
    String committing = twins.startConsuming();
    twins.consume("a", 5, 1);
    String open = twins.startConsuming();
    twins.consume("a", 3, 2);
    twins.consume("b", 1, 3);
    long durable = twins.ours.durableIndex();
    twins.commit(committing);
    twins.ours.crashAt(durable);
    twins.ours.start();
    twins.ours.startConsuming(open, 10);
    for (Map<String, Object> message : twins.unsealed.get(open)) {
      twins.ours.consume(open, message);
    }
    twins.ours.announce(committing);
    assertVisible("a=1 b=3", "a=1 b=3");
  }

  private void fill() throws Exception {
    twins.segment("a 1 1", "b 1 2");
    twins.segment("a 2 3");
    twins.startConsuming();
    twins.consume("b", 2, 4);
    twins.ours.close();
  }

  private void assertRebuilt(String why) throws Exception {
    assertContains(why, warningsOf(() -> twins.restart(twins.ours)));
    assertTrue(twins.servedByEpochal());
    twins.assertAgree("after the rebuild");
    assertEquals("", warningsOf(() -> twins.restart(twins.ours)));
  }

  @Test
  void aMissingStoreIsRebuilt() throws Exception {
    start(Kind.SORTED);
    fill();
    FileUtils.deleteDirectory(twins.ours.store().toFile());
    assertRebuilt("");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "garbage"})
  void aDamagedStoreIsSetAsideAndRebuilt(String contents) throws Exception {
    start(Kind.PARTIAL);
    fill();
    for (File file : FileUtils.listFiles(twins.ours.store().toFile(), null, true)) {
      Files.writeString(file.toPath(), contents.repeat(2000));
    }
    assertRebuilt("rebuilding the store");
    assertTrue(Files.isDirectory(twins.ours.directory().resolve("_epochal.aside")));
  }

  private static String longKey(int number) {
    return number + "x".repeat(60_000);
  }

  /** Commits a segment whose keys exceed the memory budget. */
  private void fillPastTheBudget() throws Exception {
    start(Kind.FULL, "'metadataManagerConfigs':{'epochal.memoryBytes':'16777216'}");
    String first = twins.startConsuming();
    for (int i = 0; i < 400; i++) {
      twins.consume(longKey(i), 1, i);
    }
    twins.commit(first);
  }

  @Test
  void keysBeyondTheBudgetAreReadFromTheDisk() throws Exception {
    fillPastTheBudget();
    long memory = Gauge.read("epochalMemoryBytes." + twins.catalog.nameWithType());
    assertTrue(memory <= 16 << 20, memory + " bytes");
    assertEquals("", warningsOf(() -> twins.restart(twins.ours)));
    twins.startConsuming();
    for (int i = 0; i < 400; i += 7) {
      twins.consume(longKey(i), i % 3, 1000 + i);
    }
    twins.assertAgree("after updates");
  }

  @Test
  void damageThatARowMeetsStopsTheTableAndTheNextStartRebuilds() throws Exception {
    fillPastTheBudget();
    twins.ours.close();
    for (File run : FileUtils.listFiles(twins.ours.store().toFile(), new String[] {"run"}, true)) {
      Files.write(run.toPath(), new byte[(int) run.length()]);
    }
    twins.restart(twins.ours);
    twins.startConsuming();
    Error stopped = assertThrows(Error.class, () -> twins.consume(longKey(7), 2, 1000));
    assertContains(".run", stopped.getMessage());
    assertRebuilt("it was found damaged");
  }

  @Test
  void theStoreOfAnEarlierTableIsRebuilt() throws Exception {
    start(Kind.FULL);
    fill();
    twins.catalog.create();
    assertRebuilt("it was built for");
  }

  @Test
  void anotherHashFunctionRebuildsTheStore() throws Exception {
    start(Kind.FULL);
    fill();
    twins.ours.config.getUpsertConfig().setHashFunction(HashFunction.MD5);
    assertRebuilt("hash=MD5");
  }

  @Test
  void aSealedSegmentThatIsToBeConsumedAgainRebuildsItsPartition() throws Exception {
    start(Kind.PARTIAL);
    twins.segment("a 1 10");
    String name = twins.segment("a 2 5");
    twins.catalog.assign(name, "CONSUMING");
    twins.sealed.remove(name);
    twins.open = name;
    twins.unsealed.put(name, List.of(twins.parse("a 2 5")));
    assertRebuilt("is to be consumed again");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aSegmentThatIsDeletedUnseenGivesUpItsKeys(boolean afterTheStart) throws Exception {
    start(Kind.FULL);
    String gone = twins.segment("a 9 1");
    twins.segment("b 1 2");
    twins.ours.close();
    if (afterTheStart) {
      twins.ours.start();
    }
    twins.catalog.assign(gone, null);
    twins.stock.remove(gone);
    if (!afterTheStart) {
      twins.ours.start();
    }
    twins.ours.announce(twins.sealed.get(1));
    twins.startConsuming();
    twins.consume("a", 1, 3);
    assertVisible("a=3 b=2", "a=3 b=2");
  }

  @ParameterizedTest
  @EnumSource(names = {"FULL", "METADATA_TTL", "BOTH_TTLS", "SEVERAL"})
  void theLineCanBeTakenOutAndPutBack(Kind kind) throws Exception {
    start(kind);
    int clock = 0;
    for (boolean on : List.of(false, true, false, true)) {
      // Each segment updates a key of the one before, and two on, that one is wholly past the TTLs.
      for (int i = 0; i < 4; i++) {
        clock += 8;
        twins.segment(
            "own" + clock + " " + clock + " 1",
            "k" + (clock - 8) + " " + clock + " 2",
            "k" + clock + " " + clock + " 3");
      }
      String open = twins.startConsuming();
      twins.consume("k" + clock, clock, 4);
      twins.ours.configure(Kind.withEpochal(kind.config(twins.catalog.table), on));
      twins.restart(twins.ours);
      assertEquals(on, twins.servedByEpochal());
      assertEquals(
          twins.stock.visible(),
          twins.ours.visible(),
          on ? "back on the plugin" : "on Pinot's manager");
      twins.commit(open);
    }
    if (kind.hasTtl()) {
      String watermark = V1Constants.TTL_WATERMARK_TABLE_PARTITION + 0;
      twins.startConsuming();
      assertArrayEquals(
          Files.readAllBytes(twins.stock.directory().resolve(watermark)),
          Files.readAllBytes(twins.ours.directory().resolve(watermark)));
    }
  }

  @Test
  void onlyADeletedTableLosesItsStore() throws Exception {
    start(Kind.FULL);
    fill();
    assertContains("\"keyCount\":2", Machine.epochal(0, "info", twins.ours.store(), "--json"));
    twins.restart(twins.ours);
    twins.ours.table.setDeleted(true);
    twins.ours.close();
    assertFalse(Files.exists(twins.ours.store()));
  }
}
