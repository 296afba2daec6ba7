package org.epochal.pinot;

import java.time.Duration;
import java.util.List;
import org.apache.pinot.common.metrics.ServerMeter;
import org.apache.pinot.common.metrics.ServerMetrics;
import org.epochal.KeysSwept;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sweeps a partition's keys by Pinot's two TTLs. */
final class Expiry {
  private static final Logger LOG = LoggerFactory.getLogger(Expiry.class);

  private final Partition partition;
  private final TableStore store;
  private boolean waited;

  Expiry(Partition partition) {
    this.partition = partition;
    this.store = partition.store;
  }

  /** The watermark is read once the segments are loaded, because they may raise it. */
  void sweep(Watermark watermark) throws InterruptedException {
    if (!awaitSegments()) {
      return;
    }
    partition.loadLock.lockInterruptibly();
    try {
      double highest = watermark.get();
      sweep(
          highest,
          store.context.getMetadataTTL(),
          false,
          ServerMeter.METADATA_TTL_PRIMARY_KEYS_REMOVED);
      sweep(
          highest,
          store.context.getDeletedKeysTTL(),
          true,
          ServerMeter.DELETED_KEYS_TTL_PRIMARY_KEYS_REMOVED);
    } finally {
      partition.loadLock.unlock();
    }
    synchronized (partition) {
      for (SegmentCopy copy : List.copyOf(partition.copies.values())) {
        if (copy.expired) {
          partition.remove(copy);
        }
      }
    }
    // A restart sweeps again only if the segment that starts now has not been committed.
    store.awaitDurable();
  }

  private void sweep(double watermark, double ttl, boolean onlyTombstones, ServerMeter meter) {
    if (ttl <= 0) {
      return;
    }
    long bound = store.values.leastNotBelow(watermark - ttl);
    long removed =
        partition.locked(
            () -> {
              if (partition.copies.isEmpty()) {
                return 0L;
              }
              KeysSwept swept = store.sweep(partition.number, onlyTombstones, bound);
              partition.keyCount.addAndGet(-swept.removed());
              partition.mirror(swept.changes());
              return swept.removed();
            });
    mark(meter, removed);
    // Past the metadata TTL a tombstone's doc stays valid without its key, and spoils this count.
    if (onlyTombstones && store.context.getMetadataTTL() <= 0) {
      long left = partition.locked(this::countTombstones);
      mark(ServerMeter.DELETED_KEYS_WITHIN_TTL_WINDOW, left);
      mark(ServerMeter.TOTAL_KEYS_MARKED_FOR_DELETION, left + removed);
    }
  }

  private long countTombstones() {
    if (partition.copies.isEmpty()) {
      return 0;
    }
    return store.keys().partition(store.name, partition.number).segments().values().stream()
        .mapToLong(segment -> segment.validDocCount() - segment.queryableDocCount())
        .sum();
  }

  private void mark(ServerMeter meter, long count) {
    if (count > 0) {
      ServerMetrics.get().addMeteredTableValue(store.name, meter, count);
    }
  }

  /**
   * A segment that is loaded after a sweep may hold an older row of an expired tombstone's key. So
   * the first sweep after a start waits for those that the store lacks, and any sweep is skipped
   * while it still does.
   */
  private boolean awaitSegments() throws InterruptedException {
    Duration patience = waited ? Duration.ZERO : store.settings.sweepWait;
    long start = System.nanoTime();
    waited = true;
    while (true) {
      synchronized (partition) {
        if (partition.missing.isEmpty()) {
          return true;
        }
        if (Duration.ofNanos(System.nanoTime() - start).compareTo(patience) >= 0) {
          LOG.warn(
              "Table {}: partition {} skips a TTL sweep, because {} of its segments are not loaded,"
                  + " such as {}",
              store.name,
              partition.number,
              partition.missing.size(),
              partition.missing.iterator().next());
          return false;
        }
      }
      Thread.sleep(20);
    }
  }
}
