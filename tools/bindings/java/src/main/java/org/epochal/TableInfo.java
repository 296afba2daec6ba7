package org.epochal;

import com.eclipsesource.json.JsonObject;
import com.eclipsesource.json.JsonValue;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** An upsert table, without its keys and docs. */
public final class TableInfo extends Info {
  /** Whether a table admits consumers and queries. */
  public enum Health {
    /** It does. */
    HEALTHY,
    /** It has had an offload failure. */
    FAILED,
    /** It is between {@link RebuildTable} and {@link ConfirmRebuild}. */
    REBUILDING
  }

  TableInfo(JsonValue json) {
    super(json);
  }

  /** Returns whether it admits consumers and queries. */
  public Health health() {
    return Wire.constantOf(Health.values(), text("health"));
  }

  /** Returns the segment whose offload failed first. */
  public Optional<String> failedSegment() {
    return maybe("failedSegment").map(JsonValue::asString);
  }

  /** Returns the type of its comparison values. */
  public ComparisonType comparisonType() {
    return Wire.constantOf(ComparisonType.values(), setting("comparisonType").asString());
  }

  /** Returns whether the host merges each row with the one before. */
  public UpsertMode upsert() {
    return Wire.constantOf(UpsertMode.values(), setting("upsert").asString());
  }

  /** Returns what becomes of a released key that has a previous location. */
  public Consistency consistency() {
    return Wire.constantOf(Consistency.values(), setting("consistency").asString());
  }

  /** Returns how far below the watermark keys expire, or 0 if they do not. */
  public long metadataTtl() {
    return setting("metadataTtl").asLong();
  }

  /** Returns how far below the watermark tombstones expire, or 0 if they do not. */
  public long deletedKeysTtl() {
    return setting("deletedKeysTtl").asLong();
  }

  /** Returns the host's own metadata. */
  public Map<String, String> attributes() {
    return texts("attributes");
  }

  /** Returns its partitions, by number. */
  public SortedMap<Integer, PartitionInfo> partitions() {
    SortedMap<Integer, PartitionInfo> partitions = new TreeMap<>();
    for (JsonObject.Member member : json.get("partitions").asObject()) {
      partitions.put(Integer.valueOf(member.getName()), new PartitionInfo(member.getValue()));
    }
    return partitions;
  }

  private JsonValue setting(String name) {
    return json.get("config").asObject().get(name);
  }
}
