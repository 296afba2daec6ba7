package org.epochal.pinot;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.pinot.common.utils.config.QueryOptionsUtils;
import org.apache.pinot.segment.local.upsert.BasePartitionUpsertMetadataManager;
import org.apache.pinot.segment.local.upsert.ConcurrentMapTableUpsertMetadataManager;
import org.apache.pinot.segment.spi.SegmentContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The class to name in a table's {@code upsertConfig.metadataManagerClass}. Where Epochal cannot
 * serve the table exactly, it warns once and is Pinot's own manager.
 */
public final class EpochalUpsertManager extends ConcurrentMapTableUpsertMetadataManager {
  private static final Logger LOG = LoggerFactory.getLogger(EpochalUpsertManager.class);

  private Table table; // Null while Pinot's own manager serves.

  /** Pinot calls this. */
  public EpochalUpsertManager() {}

  @Override
  protected void initCustomVariables() {
    try {
      PinotFit.check();
      table = new Table(_tableNameWithType, _context);
    } catch (Unsupported e) {
      LOG.warn(
          "Table {} uses Pinot's own upsert manager, because {}",
          _tableNameWithType,
          e.getMessage());
    } catch (RuntimeException | LinkageError e) {
      LOG.warn(
          "Table {} uses Pinot's own upsert manager, because Epochal did not start",
          _tableNameWithType,
          e);
    }
  }

  @Override
  public BasePartitionUpsertMetadataManager getOrCreatePartitionManager(int partition) {
    return table == null
        ? super.getOrCreatePartitionManager(partition)
        : table.partition(partition);
  }

  @Override
  public Map<Integer, Long> getPartitionToPrimaryKeyCount() {
    return table == null ? super.getPartitionToPrimaryKeyCount() : table.keyCounts();
  }

  @Override
  public void setSegmentContexts(List<SegmentContext> contexts, Map<String, String> options) {
    // Without a view Pinot reads the segments' bitmaps. With one it asks only its own partitions.
    super.setSegmentContexts(contexts, options);
    if (table != null && !QueryOptionsUtils.isSkipUpsertView(options)) {
      table.forEachView(view -> view.setSegmentContexts(contexts, options));
    }
  }

  @Override
  public void lockForSegmentContexts() {
    if (table == null) {
      super.lockForSegmentContexts();
    } else {
      table.lockViews();
    }
  }

  @Override
  public void unlockForSegmentContexts() {
    if (table == null) {
      super.unlockForSegmentContexts();
    } else {
      table.unlockViews();
    }
  }

  @Override
  public Set<String> getNewlyAddedSegments() {
    return table == null ? super.getNewlyAddedSegments() : table.newlyAddedSegments();
  }

  @Override
  public void stop() {
    if (table == null) {
      super.stop();
    } else {
      table.stop();
    }
  }

  @Override
  public void close() throws IOException {
    if (table == null) {
      super.close();
    } else {
      table.close();
    }
  }
}
