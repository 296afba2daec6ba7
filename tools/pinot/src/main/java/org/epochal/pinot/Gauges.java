package org.epochal.pinot;

import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import org.apache.pinot.common.metrics.ServerMetrics;
import org.epochal.EpochalException;
import org.epochal.Metrics;
import org.epochal.Store;

/** The store's own figures, among the server's gauges. Each name ends with the table's. */
final class Gauges {
  private final List<String> names = new ArrayList<>();

  Gauges(String table, Store store, StoreGuard guard) {
    for (Figure figure : Figure.values()) {
      String name = figure.gauge + "." + table;
      names.add(name);
      LongSupplier value = () -> read(figure, store, guard);
      ServerMetrics.get().setOrUpdateGauge(name, value);
    }
  }

  private enum Figure {
    HEALTHY("epochalHealthy"),
    MEMORY("epochalMemoryBytes"),
    DISK("epochalDiskBytes");

    final String gauge;

    Figure(String gauge) {
      this.gauge = gauge;
    }
  }

  void remove() {
    names.forEach(ServerMetrics.get()::removeGauge);
  }

  private static long read(Figure figure, Store store, StoreGuard guard) {
    try {
      if (figure == Figure.HEALTHY) {
        store.checkHealth();
        return guard.isRunning() && !guard.isWaiting() ? 1 : 0;
      }
      Metrics metrics = store.metrics();
      return figure == Figure.MEMORY
          ? metrics.keyBytes() + metrics.docBytes()
          : metrics.journalBytes() + metrics.imageBytes() + metrics.runBytes();
    } catch (EpochalException | IllegalStateException e) {
      return 0; // The store has stopped, or has just been closed.
    }
  }
}
