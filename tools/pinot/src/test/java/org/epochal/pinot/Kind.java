package org.epochal.pinot;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import org.apache.pinot.spi.utils.JsonUtils;

/**
 * The kinds of table that the tests run. Together they have every feature that the plugin serves.
 */
enum Kind {
  FULL("LONG", "'snapshot':'ENABLE','preload':'ENABLE'"),
  PARTIAL("INT", Parts.PARTIAL + Parts.DELETES + "'hashFunction':'MD5'"),
  DROP_LATE("FLOAT", "'dropOutOfOrderRecord':true,'hashFunction':'MURMUR3'"),
  MARK_LATE("STRING", "'outOfOrderRecordColumn':'late','hashFunction':'XXHASH'"),
  METADATA_TTL("LONG", "'snapshot':'ENABLE','metadataTTL':9"),
  DELETED_TTL("DOUBLE", Parts.DELETES + "'deletedKeysTTL':2.25,'hashFunction':'XXH128'"),
  BOTH_TTLS(
      "TIMESTAMP",
      Parts.DELETES
          + "'snapshot':'ENABLE','preload':'ENABLE','metadataTTL':14,'deletedKeysTTL':4.5"),
  COMPOSITE("BIG_DECIMAL", Parts.DELETES + "'snapshot':'ENABLE'"),
  SEVERAL("LONG", Parts.PARTIAL + "'hashFunction':'NONE'"),
  SYNC("LONG", Parts.PARTIAL + Parts.DELETES + "'consistencyMode':'SYNC','hashFunction':'UUID'"),
  SNAPSHOT(
      "DOUBLE", Parts.DELETES + "'consistencyMode':'SNAPSHOT','upsertViewRefreshIntervalMs':1"),
  SORTED("LONG", Parts.PARTIAL + "'snapshot':'ENABLE','preload':'ENABLE'"),
  COMPACTED("LONG", Parts.DELETES + "'enableCommitTimeCompaction':true"),
  PAUSELESS("LONG", Parts.PARTIAL + "'snapshot':'ENABLE'");

  private static final class Parts {
    static final String PARTIAL = "'mode':'PARTIAL','partialUpsertStrategies':{'n':'INCREMENT'},";
    static final String DELETES = "'deleteRecordColumn':'deleted',";
  }

  private final String valueType;
  private final String upsert;

  Kind(String valueType, String upsert) {
    this.valueType = valueType;
    this.upsert = upsert;
  }

  boolean isPartial() {
    return upsert.contains("PARTIAL");
  }

  boolean hasTtl() {
    return upsert.contains("TTL");
  }

  ObjectNode schema(String table) {
    return json(
        "{'schemaName':'%s','primaryKeyColumns':[%s],'dimensionFieldSpecs':[{'name':'id','dataType':'STRING','maxLength':100000},{'name':'shard','dataType':'INT'},{'name':'v','dataType':'%s'},{'name':'w','dataType':'STRING'},{'name':'deleted','dataType':'BOOLEAN'},{'name':'late','dataType':'BOOLEAN'},{'name':'n','dataType':'LONG'}],'dateTimeFieldSpecs':[{'name':'time','dataType':'LONG','format':'1:MILLISECONDS:EPOCH','granularity':'1:MILLISECONDS'}]}",
        table, this == COMPOSITE ? "'shard','id'" : "'id'", valueType);
  }

  /** Returns the config of a table on Pinot's own manager, without its stream. */
  ObjectNode config(String table) {
    ObjectNode config =
        json(
            "{'tableName':'%s_REALTIME','tableType':'REALTIME','tenants':{},'metadata':{},'segmentsConfig':{'timeColumnName':'time','replication':'1'},'routing':{'instanceSelectorType':'strictReplicaGroup'},'tableIndexConfig':{'nullHandlingEnabled':true,'sortedColumn':[%s]},'upsertConfig':{'mode':'FULL','comparisonColumns':[%s],%s},'ingestionConfig':{'streamIngestionConfig':{'streamConfigMaps':[{}]}}}",
            table, this == SORTED ? "'shard'" : "", this == SEVERAL ? "'v','w'" : "'v'", upsert);
    ObjectNode stream = config.withObject("/ingestionConfig/streamIngestionConfig");
    stream.put("pauselessConsumptionEnabled", this == PAUSELESS);
    if (hasTtl()) { // Otherwise a sweep races with the last commit, and no two runs agree.
      stream.put("parallelSegmentConsumptionPolicy", "DISALLOW_ALWAYS");
    }
    return config;
  }

  /** Returns a row whose value is about {@code clock}, so that ties and late rows are common. */
  Map<String, Object> row(Random random, int partition, int clock) {
    int value = clock - 5 - random.nextInt(random.nextInt(6) == 0 ? 20 : 3);
    Map<String, Object> row =
        row("k" + random.nextInt(24) + "-" + partition, value, 1 + random.nextInt(1 << 20));
    row.put("shard", random.nextInt(this == COMPOSITE ? 2 : 9));
    row.put("deleted", random.nextInt(5) == 0);
    if (this == SEVERAL && random.nextBoolean()) {
      row.remove("v");
      row.put("w", text(value));
    }
    return row;
  }

  Map<String, Object> row(String key, int value, long n) {
    Map<String, Object> row = new HashMap<>();
    row.put("id", this == SYNC ? UUID.nameUUIDFromBytes(key.getBytes(UTF_8)).toString() : key);
    row.put("shard", 0);
    row.put("v", typed(value));
    row.put("n", n);
    row.put("deleted", false);
    row.put("time", 1_700_000_000_000L);
    return row;
  }

  private Object typed(int value) {
    switch (valueType) {
      case "FLOAT":
      case "DOUBLE":
        return value / 2.0;
      case "BIG_DECIMAL":
        return BigDecimal.valueOf(value * 25L, 2).toString();
      case "TIMESTAMP":
        return 1_700_000_000_000L + value;
      case "STRING":
        return text(value);
      default:
        return value;
    }
  }

  /** UTF-16 and UTF-8 order the last two characters differently. */
  private static String text(int value) {
    return (1000 + Math.floorDiv(value, 2)) + (value % 2 == 0 ? "\ud83d\ude00" : "\uff5e");
  }

  @SuppressWarnings("AnnotateFormatMethod")
  static ObjectNode json(String template, Object... values) {
    try {
      return (ObjectNode)
          JsonUtils.stringToJsonNode(String.format(template, values).replace('\'', '"'));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Adds the one line that selects the plugin, or takes it out. */
  static ObjectNode withEpochal(ObjectNode config, boolean on) {
    ObjectNode upsert = config.withObject("/upsertConfig");
    if (on) {
      upsert.put("metadataManagerClass", "org.epochal.pinot.EpochalUpsertManager");
    } else {
      upsert.remove("metadataManagerClass");
    }
    return config;
  }
}
