package org.epochal.pinot;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.pinot.segment.spi.index.mutable.ThreadSafeMutableRoaringBitmap;
import org.apache.pinot.spi.utils.ConsumingSegmentConsistencyModeListener;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs seeded random histories on Pinot's manager and on the plugin, restarts only the plugin, and
 * compares them after each step. The histories avoid what {@link DifferencesTest} pins. For more of
 * them, set the property {@code histories}.
 */
class HistoriesTest {
  @TempDir Path folder;

  private Twins twins;
  private Random random;
  private final List<String> steps = new ArrayList<>();
  private int clock;

  /** Whether a reload in Pinot would change nothing, as it never does with the plugin. */
  private boolean reloadsAreIdle = true;

  /** Whether a sealed segment came or went while the open one consumed. A restart reorders that. */
  private boolean disturbed;

  /** Whether Pinot's previous locations may point into a copy that is gone. */
  private boolean reloaded;

  /**
   * Whether a refresh may have hidden rows, which a restart or a reload brings back on both sides.
   */
  private boolean refreshed;

  private boolean revertsAlike;

  static Stream<Arguments> histories() {
    return IntStream.range(0, Integer.getInteger("histories", 3))
        .boxed()
        .flatMap(seed -> Stream.of(Kind.values()).map(kind -> Arguments.of(kind, seed)));
  }

  @AfterEach
  void stop() {
    twins.close();
  }

  @ParameterizedTest(name = "{0} {1}")
  @MethodSource("histories")
  void thePluginAgreesWithPinot(Kind kind, int seed) throws Exception {
    random = new Random(new SplittableRandom(seed * 100L + kind.name().hashCode()).nextLong());
    twins = new Twins(kind, folder);
    assertTrue(twins.servedByEpochal());
    boolean unsafe = seed % 3 == 2;
    ConsumingSegmentConsistencyModeListener.getInstance()
        .setMode(
            unsafe
                ? ConsumingSegmentConsistencyModeListener.Mode.UNSAFE
                : ConsumingSegmentConsistencyModeListener.Mode.PROTECTED);
    revertsAlike =
        unsafe
            || twins.stock.tableManager().getContext().isTableTypeInconsistentDuringConsumption();
    next();
    for (int step = 0; step < 40; step++) {
      step();
      check();
    }
    goBack();
  }

  /** Pinot's manager must find the same in the plugin's snapshots and watermark as in its own. */
  private void goBack() throws Exception {
    consume();
    twins.commit(twins.open);
    next();
    twins.ours.configure(twins.kind.config(twins.catalog.table));
    for (Replica replica : twins.both()) {
      twins.restart(replica);
    }
    assertFalse(twins.servedByEpochal());
    steps.add("go back");
    check();
  }

  private void check() {
    String when = String.join(", ", steps);
    twins.assertAgree(when);
    assertEquals(
        twins.stock.tableManager().getPartitionToPrimaryKeyCount(),
        twins.ours.tableManager().getPartitionToPrimaryKeyCount(),
        when);
  }

  private void step() throws Exception {
    int choice = random.nextInt(20);
    String some =
        twins.sealed.isEmpty() ? null : twins.sealed.get(random.nextInt(twins.sealed.size()));
    if (choice < 8 || twins.unsealed.get(twins.open).isEmpty()) {
      consume();
    } else if (choice < 12) {
      commit();
    } else if (choice < 15) {
      restart();
    } else if (choice < 16) {
      upload();
    } else if (some != null && choice < 17 && !refreshed) {
      steps.add("reload " + some);
      reloaded = true;
      twins.ours.announce(some);
      if (reloadsAreIdle && !twins.kind.hasTtl()) {
        twins.stock.announce(some);
      }
    } else if (some != null && choice < 19) {
      compact(some);
    } else if (some != null) {
      steps.add("remove " + some);
      disturb();
      twins.remove(some);
    }
  }

  private void consume() throws Exception {
    steps.add("consume");
    clock += random.nextInt(5);
    for (int i = random.nextInt(12); i >= 0; i--) {
      twins.consume(twins.kind.row(random, 0, clock));
    }
  }

  private void next() throws Exception {
    twins.startConsuming();
    disturbed = false;
    reloaded = false;
  }

  private void commit() throws Exception {
    String name = twins.open;
    List<Map<String, Object>> messages = twins.unsealed.get(name);
    int docs = twins.stock.segments.get(name).getSegmentMetadata().getTotalDocs();
    int way = random.nextInt(4);
    // Where only the plugin reverts, the two agree again once the rest is consumed, unless a sweep
    // has come between.
    boolean mayFallShort = !disturbed && !reloaded && (revertsAlike || !twins.kind.hasTtl());
    if (way == 0 && mayFallShort && docs > 0) {
      int kept = random.nextInt(docs);
      steps.add("commit " + kept + " of " + docs);
      reloadsAreIdle = false;
      twins.commitFirst(name, kept);
      if (revertsAlike) {
        check();
      }
      next();
      for (Map<String, Object> message : messages.subList(kept, messages.size())) {
        twins.consume(message);
      }
    } else if (way == 1 && twins.kind != Kind.COMPACTED) {
      steps.add("commit beside the next");
      boolean mayCrash = !disturbed && !refreshed && !twins.kind.hasTtl();
      next();
      consume();
      check();
      long before = twins.ours.durableIndex();
      twins.commit(name);
      disturbed = twins.kind.hasTtl(); // The sweep ran while a segment was committing.
      reloaded = true;
      if (mayCrash && random.nextBoolean()) {
        crash(before, "commit");
      }
    } else if (way == 2 && !disturbed && !refreshed) {
      long before = twins.ours.durableIndex();
      twins.commit(name);
      crash(before, "commit");
      check();
      next();
    } else {
      steps.add("commit");
      twins.commit(name);
      check();
      next();
    }
  }

  private void restart() throws Exception {
    if (disturbed || refreshed) {
      return;
    }
    if (random.nextBoolean()) {
      crash(twins.ours.durableIndex(), "consumption");
    } else {
      steps.add("restart");
      twins.restart(twins.ours, random, mayConsumeEarly());
    }
  }

  /** Crashes at any index from {@code earliest} to the last. */
  private void crash(long earliest, String during) throws Exception {
    twins.ours.close();
    long last = twins.ours.durableIndex();
    long index =
        random.nextBoolean()
            ? Math.max(earliest, last - random.nextInt(4))
            : earliest + random.nextInt((int) (last - earliest + 1));
    steps.add("crash in " + during + " at " + index + " of " + last);
    twins.ours.crashAt(index);
    // Until the segment is loaded again, rows that it had dropped get a doc. RestartTest has that.
    boolean renumbers = twins.kind == Kind.DROP_LATE && during.equals("commit");
    twins.restart(twins.ours, random, mayConsumeEarly() && !renumbers);
  }

  private boolean mayConsumeEarly() {
    return !twins.kind.isPartial();
  }

  private void upload() throws Exception {
    List<Map<String, Object>> rows = new ArrayList<>();
    for (int i = random.nextInt(8); i >= 0; i--) {
      rows.add(twins.kind.row(random, 0, clock));
    }
    String name = twins.uploadName(random.nextInt(2), random.nextInt(3) * 3);
    refreshed |= twins.sealed.contains(name);
    steps.add("upload " + name);
    disturb();
    twins.upload(name, rows);
  }

  private void compact(String name) throws Exception {
    ThreadSafeMutableRoaringBitmap valid = twins.stock.segments.get(name).getValidDocIds();
    // A copy with every row could have the old CRC, and then be a reload.
    if (valid != null
        && valid.getMutableRoaringBitmap().getCardinality()
            < twins.stock.segments.get(name).getSegmentMetadata().getTotalDocs()) {
      steps.add("compact " + name);
      disturb();
      twins.replace(name, twins.stock.rows(name, valid.getMutableRoaringBitmap()));
    }
  }

  private void disturb() {
    disturbed = true;
    reloadsAreIdle = false;
  }
}
