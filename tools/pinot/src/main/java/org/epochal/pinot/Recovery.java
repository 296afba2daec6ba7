package org.epochal.pinot;

import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.pinot.segment.local.utils.SegmentPreloadUtils;
import org.epochal.ContinueSegment;
import org.epochal.DropPartition;
import org.epochal.PartitionInfo;
import org.epochal.Records;
import org.epochal.RemoveSegment;
import org.epochal.Rewind;
import org.epochal.SegmentInfo;
import org.epochal.StopConsuming;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings a store from wherever it stopped to what a starting server will announce: no consumed
 * rows, no unfinished load, and no segment that the server has lost meanwhile.
 */
final class Recovery {
  private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);

  /** What a partition starts with. */
  static final class Found {
    boolean inStore;
    long keyCount;
    final Map<String, SegmentCopy> copies = new HashMap<>();

    /** The sealed segments that the server should have, and whose rows the store lacks. */
    final Set<String> missing = new HashSet<>();
  }

  private final TableStore store;
  private final Map<Integer, Found> partitions = new HashMap<>();
  private Map<String, Boolean> expected; // Whether each should be sealed.

  Recovery(TableStore store) {
    this.store = store;
  }

  Map<Integer, Found> run() {
    expected = store.assignment.segments();
    Map<Integer, PartitionInfo> stored = store.open().partitions();
    Set<String> loaded = new HashSet<>();
    for (Map.Entry<Integer, PartitionInfo> partition : stored.entrySet()) {
      Found found = read(partition.getKey(), partition.getValue());
      for (SegmentCopy copy : found.copies.values()) {
        if (copy.crc != null) {
          loaded.add(copy.name);
        }
      }
    }
    for (Map.Entry<String, Boolean> segment : expected.entrySet()) {
      Integer number =
          segment.getValue() && !loaded.contains(segment.getKey())
              ? store.assignment.partitionOf(segment.getKey())
              : null;
      if (number != null) {
        partitions.computeIfAbsent(number, unused -> new Found()).missing.add(segment.getKey());
      }
    }
    for (Map.Entry<Integer, PartitionInfo> partition : stored.entrySet()) {
      mend(partition.getKey(), partition.getValue().segments());
    }
    return partitions;
  }

  private Found read(int number, PartitionInfo partition) {
    Found found = new Found();
    found.inStore = true;
    found.keyCount = partition.keyCount();
    for (Map.Entry<String, SegmentInfo> segment : partition.segments().entrySet()) {
      found.copies.put(segment.getKey(), new SegmentCopy(segment.getKey(), segment.getValue()));
    }
    partitions.put(number, found);
    return found;
  }

  private void mend(int number, Map<String, SegmentInfo> segments) {
    Found found = partitions.get(number);
    String stale = whyStale(found);
    if (stale != null) {
      LOG.warn("Table {}: rebuilding partition {}, because {}", store.name, number, stale);
    }
    if (stale != null || Collections.disjoint(segments.keySet(), expected.keySet())) {
      drop(number, found);
      return;
    }
    if (found.copies.values().stream().anyMatch(copy -> copy.rewound)) {
      found.keyCount -= store.keys().commit(new Rewind(store.name).partition(number)).removed();
    }
    for (Map.Entry<String, SegmentInfo> segment : segments.entrySet()) {
      String name = segment.getKey();
      if (!expected.getOrDefault(name, false)) {
        // It is gone, or it is empty now and will be consumed from its start.
        found.keyCount -=
            store.keys().commit(new RemoveSegment(store.name, name).partition(number)).removed();
        found.copies.remove(name);
      } else if (segment.getValue().state() == SegmentInfo.State.LOADING) {
        // It has no CRC, so it is loaded again when it is announced.
        found.keyCount -=
            store
                .keys()
                .commit(new ContinueSegment(store.name, name, new Records()).partition(number))
                .removed();
      } else if (segment.getValue().state() == SegmentInfo.State.CONSUMING) {
        store.keys().commit(new StopConsuming(store.name, name).partition(number));
      }
    }
  }

  /** Returns why the partition's keys cannot be trusted, or null if they can. */
  private String whyStale(Found found) {
    for (SegmentCopy copy : found.copies.values()) {
      if (!expected.getOrDefault(copy.name, true) && !copy.unsealed) {
        return "segment " + copy.name + " was sealed, and is to be consumed again";
      }
    }
    // The plugin takes a snapshot only of a segment that is durable in the store.
    for (String name : found.missing) {
      if (SegmentPreloadUtils.hasValidDocIdsSnapshot(
          store.context.getTableDataManager(), store.context.getTableConfig(), name, null)) {
        return "segment " + name + " has a snapshot that the store knows nothing of";
      }
    }
    return null;
  }

  private void drop(int number, Found found) {
    store.keys().commit(new DropPartition(store.name).partition(number));
    for (String name : found.copies.keySet()) {
      if (expected.getOrDefault(name, false)) {
        found.missing.add(name);
      }
    }
    found.copies.clear();
    found.inStore = false;
    found.keyCount = 0;
  }
}
