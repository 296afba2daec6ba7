package org.epochal.pinot;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.List;
import java.util.Map;
import org.apache.pinot.segment.spi.MutableSegment;
import org.apache.pinot.spi.data.readers.GenericRow;
import org.apache.pinot.spi.utils.ConsumingSegmentConsistencyModeListener.Mode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Pins both sides of each difference that docs/guide/pinot.md lists, in its order. */
class DifferencesTest extends WithTwins {
  @Test
  void aShortCommitRevertsInTheDefaultMode() throws Exception {
    start(Kind.PARTIAL);
    twins.segment("a 1 10");
    String name = twins.startConsuming();
    twins.consume("b", 2, 1);
    twins.consume("a", 2, 5);
    twins.commitFirst(name, 1);
    twins.startConsuming();
    twins.consume("a", 2, 5);
    assertVisible("a=5 b=1", "a=15 b=1");
  }

  @Test
  void aPlainTableRevertsToo() throws Exception {
    start(Kind.FULL);
    twins.segment("a 1 10");
    String removed = twins.startConsuming();
    twins.consume("a", 2, 20);
    twins.remove(removed);
    String downloaded = twins.startConsuming();
    twins.consume("b", 5, 1); // Another replica has given the row a lower value.
    twins.upload(downloaded, List.of(twins.parse("b 3 1")));
    assertVisible("", "a=10 b=1");
  }

  @Test
  void aKeyIsNeverRevertedIntoARemovedSegment() throws Exception {
    start(Kind.DROP_LATE);
    setMode(Mode.PROTECTED);
    String old = twins.segment("a 5 1");
    String name = twins.startConsuming();
    twins.consume("b", 1, 2);
    twins.consume("a", 6, 3);
    // Pinot reads the removed segment, which would crash it had the test let it be unmapped.
    twins.both().forEach(replica -> replica.segments.remove(old).offload());
    twins.commitFirst(name, 1);
    twins.startConsuming();
    twins.consume("a", 4, 4);
    assertVisible("b=2", "a=4 b=2");
  }

  @Test
  void oneRevertKeepsTheNextSegmentsPreviousLocations() throws Exception {
    start(Kind.PARTIAL);
    setMode(Mode.PROTECTED);
    twins.segment("a 1 10", "b 1 20");
    String first = twins.startConsuming();
    twins.consume("c", 2, 1);
    twins.consume("a", 2, 1);
    String second = twins.startConsuming();
    twins.consume("d", 3, 1);
    twins.consume("b", 3, 1);
    twins.commitFirst(first, 1);
    twins.commitFirst(second, 1);
    assertVisible("a=10 c=1 d=1", "a=10 b=20 c=1 d=1");
  }

  @ParameterizedTest
  @EnumSource(names = {"FULL", "PARTIAL"})
  void aRowThatFailsToIndexHidesNoOtherKey(Kind kind) throws Exception {
    start(kind);
    String name = twins.startConsuming();
    twins.consume("c", 1, 1);
    for (Replica replica : twins.both()) {
      GenericRow broken = replica.decode(kind.row("a", 1, 2));
      broken.putValue("shard", "no number");
      assertThrows(
          ClassCastException.class,
          () -> ((MutableSegment) replica.segments.get(name)).index(broken, null));
    }
    twins.consume("b", 1, 30);
    twins.consume("d", 1, 400);
    twins.consume("a", 2, 5000);
    twins.consume("d", 2, 60000);
    assertVisible(
        kind.isPartial() ? "a=5030 c=1 d=60400" : "a=5000 c=1 d=60000",
        kind.isPartial() ? "a=5000 b=30 c=1 d=60400" : "a=5000 b=30 c=1 d=60000");
  }

  @Test
  void aRestartRevivesNoRow() throws Exception {
    start(Kind.DELETED_TTL);
    twins.segment("a 1 1");
    twins.remove(twins.segment("a 2 2"));
    assertVisible("", "");
    twins.restart(twins.stock);
    twins.restart(twins.ours);
    assertVisible("a=1", "");
  }

  @Test
  void aReloadRevivesNoRow() throws Exception {
    start(Kind.METADATA_TTL);
    String old = twins.segment("a 1 1");
    twins.segment("a 2 2", "b 50 3");
    twins.startConsuming();
    for (Replica replica : twins.both()) {
      replica.announce(old);
    }
    assertVisible("a=1 a=2 b=3", "a=2 b=3");
  }

  @Test
  void aConsumingSegmentCanBeRemovedWithAMetadataTtl() throws Exception {
    start(Kind.METADATA_TTL);
    String name = twins.startConsuming();
    twins.consume("a", 1, 1);
    assertThrows(RuntimeException.class, () -> twins.stock.remove(name));
    twins.ours.remove(name);
    assertEquals(Map.of(0, 0L), twins.ours.tableManager().getPartitionToPrimaryKeyCount());
  }

  @Test
  void aRowIsNotMergedWithOneInARemovedSegment() throws Exception {
    start(Kind.PAUSELESS, "'metadataTTL':9");
    String old = twins.segment("a 1 10");
    twins.startConsuming();
    twins.consume("b", 50, 1);
    twins.both().forEach(replica -> replica.segments.remove(old).offload());
    twins.consume("a", 51, 5);
    assertVisible("a=15 b=1", "a=5 b=1");
  }

  @Test
  void noSweepRunsWhileASegmentIsMissing() throws Exception {
    start(Kind.DELETED_TTL, "'metadataManagerConfigs':{'epochal.sweepWaitSeconds':'0'}");
    String old = twins.segment("a 1 1");
    String tombstone = twins.segment("a 2", "b 50 2");
    String open = twins.startConsuming();
    twins.ours.crashAt(0);
    for (Replica replica : twins.both()) {
      replica.close();
      replica.start();
      replica.announce(tombstone);
      replica.startConsuming(open, 10);
      replica.announce(old);
    }
    assertVisible("a=1 b=2", "b=2");
  }
}
