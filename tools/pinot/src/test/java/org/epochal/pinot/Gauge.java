package org.epochal.pinot;

import com.yammer.metrics.core.MetricsRegistry;
import org.apache.pinot.common.metrics.ServerMetrics;

/** Reads the server's gauges from the registry that Pinot exports. */
final class Gauge {
  private Gauge() {}

  static long read(String name) {
    Object registry = ServerMetrics.get().getMetricsRegistry().getMetricsRegistry();
    return ((MetricsRegistry) registry)
        .allMetrics().entrySet().stream()
            .filter(metric -> metric.getKey().getName().equals("pinot.server." + name))
            .map(metric -> (Long) ((com.yammer.metrics.core.Gauge<?>) metric.getValue()).value())
            .findAny()
            .orElseThrow(() -> new AssertionError("there is no gauge " + name));
  }
}
