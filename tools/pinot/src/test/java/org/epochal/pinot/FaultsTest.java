package org.epochal.pinot;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class FaultsTest extends WithTwins {
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private Machine.Disk disk;

  @AfterEach
  void unmount() {
    threads.shutdownNow();
    disk.close();
  }

  private void startOnSmallDisk(Kind kind) throws Exception {
    disk = new Machine.Disk(folder.resolve("disk"));
    start(kind, "'metadataManagerConfigs':{'epochal.directory':'" + disk.path + "'}");
  }

  private long healthy() {
    return Gauge.read("epochalHealthy." + twins.catalog.nameWithType());
  }

  /** Consumes long keys on a full disk, until the journal's reserve is used up and a row waits. */
  private Future<?> consumeUntilHeldUp() throws Exception {
    disk.fill();
    Future<?> consumer =
        threads.submit(
            () -> {
              for (int i = 0; i < 200; i++) {
                twins.consume(i % 150 + "x".repeat(60_000), i, 1);
              }
              return null;
            });
    Machine.eventually(() -> assertTrue(consumer.isDone() || healthy() == 0));
    assertFalse(consumer.isDone());
    return consumer;
  }

  @Test
  void rowsWaitWhileTheDiskIsFullAndRemovalsDoNot() throws Exception {
    startOnSmallDisk(Kind.SORTED);
    String old = twins.segment("a 9 1");
    String open = twins.startConsuming();
    Future<?> consumer = consumeUntilHeldUp();
    twins.remove(old);
    disk.free();
    consumer.get();
    twins.consume("a", 1, 2);
    twins.assertAgree("after the wait");
    assertEquals(151, twins.ours.visible().size());
    twins.commit(open);
    twins.restart(twins.ours);
    twins.assertAgree("after a restart");
    assertEquals(1, healthy());
  }

  @Test
  void aShutdownEndsTheWaitWithoutSkippingTheRow() throws Exception {
    startOnSmallDisk(Kind.FULL);
    twins.startConsuming();
    Future<?> consumer = consumeUntilHeldUp();
    twins.ours.tableManager().stop();
    assertInstanceOf(Error.class, assertThrows(ExecutionException.class, consumer::get).getCause());
    twins.ours.close();
    disk.free();
    twins.restart(twins.ours);
    twins.assertAgree("after a restart");
  }

  @Test
  void anInterruptedWaitStopsAPartialTableSoThatNoRowIsMergedTwice() throws Exception {
    startOnSmallDisk(Kind.SORTED);
    twins.startConsuming();
    Future<?> consumer = consumeUntilHeldUp();
    threads.shutdownNow();
    assertInstanceOf(Error.class, assertThrows(ExecutionException.class, consumer::get).getCause());
    disk.free();
    assertThrows(Error.class, () -> twins.ours.consume(twins.open, twins.parse("a 1 1")));
    twins.restart(twins.ours);
    twins.assertAgree("after a restart");
  }

  @Test
  void aStoreThatStopsTakesNoRowOrSegmentUntilTheNextStart() throws Exception {
    startOnSmallDisk(Kind.PARTIAL);
    String old = twins.segment("a 1 10");
    twins.startConsuming();
    twins.consume("a", 2, 1);
    Files.delete(disk.path.resolve(twins.catalog.nameWithType()).resolve("lock"));
    Machine.eventually(() -> assertEquals(0, healthy()));

    // Pinot would go on after an Exception.
    Error stopped = assertThrows(Error.class, () -> twins.consume("a", 3, 1));
    assertContains("restart the server", stopped.getMessage());
    assertThrows(IllegalStateException.class, () -> twins.ours.announce(old));
    twins.restart(twins.ours);
    assertVisible("a=12", "a=12");
  }
}
