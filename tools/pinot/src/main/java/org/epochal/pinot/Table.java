package org.epochal.pinot;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.pinot.segment.local.upsert.BasePartitionUpsertMetadataManager;
import org.apache.pinot.segment.local.upsert.UpsertContext;
import org.apache.pinot.segment.local.upsert.UpsertViewManager;

/** A table that Epochal serves: its store, and a manager for each partition. */
final class Table {
  /** The views that this thread has locked. A partition may be added before it unlocks them. */
  private static final ThreadLocal<List<UpsertViewManager>> LOCKED_VIEWS = new ThreadLocal<>();

  private final TableStore store;
  private final Map<Integer, Recovery.Found> recovered;
  private final Map<Integer, PartitionManager> partitions = new ConcurrentHashMap<>();

  Table(String name, UpsertContext context) throws Unsupported {
    store = new TableStore(name, context);
    try {
      recovered = new Recovery(store).run();
    } catch (RuntimeException | LinkageError e) {
      store.abandon();
      throw e;
    }
    store.publish();
  }

  BasePartitionUpsertMetadataManager partition(int number) {
    return partitions.computeIfAbsent(
        number,
        unused ->
            new PartitionManager(
                store, number, recovered.getOrDefault(number, new Recovery.Found())));
  }

  Map<Integer, Long> keyCounts() {
    Map<Integer, Long> counts = new HashMap<>();
    partitions.forEach((number, partition) -> counts.put(number, partition.getNumPrimaryKeys()));
    return counts;
  }

  void forEachView(Consumer<UpsertViewManager> action) {
    for (PartitionManager partition : partitions.values()) {
      if (partition.getUpsertViewManager() != null) {
        action.accept(partition.getUpsertViewManager());
      }
    }
  }

  void lockViews() {
    List<UpsertViewManager> views = new ArrayList<>();
    forEachView(views::add);
    views.forEach(UpsertViewManager::lockTrackedSegments);
    LOCKED_VIEWS.set(views);
  }

  void unlockViews() {
    LOCKED_VIEWS.get().forEach(UpsertViewManager::unlockTrackedSegments);
    LOCKED_VIEWS.remove();
  }

  Set<String> newlyAddedSegments() {
    Set<String> names = new HashSet<>();
    partitions.values().forEach(partition -> names.addAll(partition.getNewlyAddedSegments()));
    return names;
  }

  void stop() {
    store.guard.stop();
    partitions.values().forEach(PartitionManager::stop);
  }

  void close() throws IOException {
    try {
      for (PartitionManager partition : partitions.values()) {
        partition.close();
      }
    } finally {
      store.close();
    }
  }
}
