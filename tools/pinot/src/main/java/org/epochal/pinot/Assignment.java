package org.epochal.pinot;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.helix.AccessOption;
import org.apache.helix.model.IdealState;
import org.apache.pinot.common.metadata.ZKMetadataProvider;
import org.apache.pinot.common.metadata.segment.SegmentZKMetadata;
import org.apache.pinot.common.utils.SegmentUtils;
import org.apache.pinot.common.utils.helix.HelixHelper;
import org.apache.pinot.segment.local.data.manager.TableDataManager;
import org.apache.zookeeper.data.Stat;

/**
 * What the cluster says of this table, and of this server's part in it. Each call asks ZooKeeper.
 */
final class Assignment {
  private final String table;
  private final TableDataManager data;

  Assignment(String table, TableDataManager data) {
    this.table = table;
    this.data = data;
  }

  /** Returns when the table was created, which tells it from an earlier one of its name. */
  long tableCreationTime() {
    String path = ZKMetadataProvider.constructPropertyStorePathForResourceConfig(table);
    Stat stat =
        data.getHelixManager().getHelixPropertyStore().getStat(path, AccessOption.PERSISTENT);
    return Objects.requireNonNull(stat, "ZooKeeper has no config for the table").getCtime();
  }

  /** Returns the segments that this server should have, each with whether it should be sealed. */
  Map<String, Boolean> segments() {
    IdealState ideal = HelixHelper.getTableIdealState(data.getHelixManager(), table);
    Objects.requireNonNull(ideal, "ZooKeeper has no ideal state for the table");
    Map<String, Boolean> sealed = new HashMap<>();
    for (Map.Entry<String, Map<String, String>> segment :
        ideal.getRecord().getMapFields().entrySet()) {
      String state = segment.getValue().get(data.getInstanceId());
      if ("ONLINE".equals(state) || "CONSUMING".equals(state)) {
        sealed.put(segment.getKey(), state.equals("ONLINE"));
      }
    }
    return sealed;
  }

  /** Returns a segment's partition, or null if Pinot cannot tell it either. */
  Integer partitionOf(String segment) {
    Integer named = SegmentUtils.getPartitionIdFromSegmentName(segment);
    if (named != null) {
      return named;
    }
    SegmentZKMetadata metadata =
        ZKMetadataProvider.getSegmentZKMetadata(
            data.getHelixManager().getHelixPropertyStore(), table, segment);
    return metadata == null ? null : SegmentUtils.getSegmentPartitionId(metadata, null);
  }
}
