package org.epochal.pinot;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.helix.HelixManager;
import org.apache.pinot.common.metrics.ServerMetrics;
import org.apache.pinot.core.data.manager.realtime.RealtimeTableDataManager;
import org.apache.pinot.core.data.manager.realtime.SegmentBuildTimeLeaseExtender;
import org.apache.pinot.segment.local.data.manager.TableDataManager;
import org.apache.pinot.segment.local.utils.SegmentLocks;
import org.apache.pinot.segment.local.utils.SegmentReloadSemaphore;
import org.apache.pinot.segment.local.utils.ServerReloadJobStatusCache;
import org.apache.pinot.spi.config.instance.InstanceDataManagerConfig;
import org.apache.pinot.spi.config.table.TableConfig;
import org.apache.pinot.spi.data.Schema;
import org.apache.pinot.spi.env.PinotConfiguration;
import org.apache.pinot.spi.metrics.PinotMetricUtils;
import org.apache.pinot.spi.utils.ReadMode;

/**
 * Makes Pinot's manager of a realtime table, as its server module does. Maven lacks that module.
 */
final class ServerParts {
  private static final ExecutorService POOL =
      Executors.newFixedThreadPool(
          2,
          task -> {
            Thread thread = new Thread(task);
            thread.setDaemon(true);
            return thread;
          });

  static {
    SegmentBuildTimeLeaseExtender.initExecutor();
    ServerMetrics.register(new ServerMetrics(PinotMetricUtils.getPinotMetricsRegistry()));
  }

  private ServerParts() {}

  static TableDataManager startTable(
      HelixManager helix, String instance, Path data, TableConfig config, Schema schema) {
    TableDataManager table = new RealtimeTableDataManager(null);
    table.init(
        settings(instance, data),
        helix,
        new SegmentLocks(),
        config,
        schema,
        new SegmentReloadSemaphore(1),
        POOL,
        POOL,
        null,
        null,
        false,
        new ServerReloadJobStatusCache(instance));
    table.start();
    return table;
  }

  private static InstanceDataManagerConfig settings(String instance, Path data) {
    Map<String, Object> set =
        Map.of(
            "getInstanceId",
            instance,
            "getInstanceDataDir",
            data.toString(),
            "getReadMode",
            ReadMode.mmap,
            "getSegmentDirectoryLoader",
            "default",
            "getConfig",
            new PinotConfiguration(),
            "getUpsertConfig",
            new PinotConfiguration(),
            "getTierConfigs",
            Map.of(),
            "shouldCheckCRCOnSegmentLoad",
            true);
    Map<Class<?>, Object> byType = Map.of(int.class, 0, long.class, 0L, boolean.class, false);
    return implement(
        InstanceDataManagerConfig.class,
        (proxy, method, arguments) ->
            set.getOrDefault(method.getName(), byType.get(method.getReturnType())));
  }

  static <T> T implement(Class<T> type, InvocationHandler handler) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
