package org.epochal.pinot;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.apache.pinot.segment.local.upsert.UpsertContext;
import org.epochal.Options;

/**
 * The plugin's settings. Each is taken from the table's {@code metadataManagerConfigs}, or else
 * from the server's {@code pinot.server.instance.upsert.*}.
 */
final class Settings {
  private static final long MIN_MEMORY_BYTES = 16 << 20;

  final Path directory;
  final Duration sweepWait;
  final Options options = new Options().createIfMissing();

  private final UpsertContext context;

  Settings(String table, UpsertContext context) throws Unsupported {
    this.context = context;
    String root = get("epochal.directory");
    directory =
        root == null
            ? context.getTableIndexDir().toPath().resolve("_epochal")
            : Path.of(root, table);
    sweepWait = Duration.ofSeconds(number("epochal.sweepWaitSeconds", 60));

    // Rows that a crash takes back are consumed again, so nothing is gained by flushing sooner.
    options.flushDelay(Duration.ofSeconds(1));
    // A start after a crash looks up the rows since the last checkpoint, only to take them back.
    options.minCheckpointBytes(3 << 20);
    long history = number("epochal.historyBytes", -1);
    if (history >= 0) {
      options.historyBytes(history);
    }
    long memory = number("epochal.memoryBytes", 0);
    if (memory != 0 && memory < MIN_MEMORY_BYTES) {
      throw new Unsupported("epochal.memoryBytes must be at least " + MIN_MEMORY_BYTES);
    }
    options.memoryBytes(memory); // 0 too, or the store would keep to an earlier start's choice.
    String readers = get("epochal.readableBy");
    if ("group".equals(readers)) {
      options.readableByGroup();
    } else if (readers != null && !readers.equals("owner")) {
      throw new Unsupported("epochal.readableBy must be owner or group");
    }
  }

  private long number(String name, long absent) throws Unsupported {
    String text = get(name);
    if (text == null) {
      return absent;
    }
    if (!text.matches("\\d{1,18}")) {
      throw new Unsupported(name + " must be a whole number, without a unit");
    }
    return Long.parseLong(text);
  }

  private String get(String name) {
    Map<String, String> own = context.getMetadataManagerConfigs();
    if (own != null && own.containsKey(name)) {
      return own.get(name);
    }
    return context
        .getTableDataManager()
        .getInstanceDataManagerConfig()
        .getUpsertConfig()
        .getProperty(name);
  }
}
