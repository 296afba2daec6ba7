package org.epochal;

import com.eclipsesource.json.JsonValue;
import java.math.BigDecimal;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** A partition of an upsert table, without its keys and docs. */
public final class PartitionInfo extends Info {
  PartitionInfo(JsonValue json) {
    super(json);
  }

  /** Returns the number of keys, tombstones included. */
  public long keyCount() {
    return number("keyCount");
  }

  /** Returns the highest number that a record has carried, exactly. */
  public Optional<BigDecimal> watermark() {
    return maybe("watermark").map(value -> new BigDecimal(value.toString()));
  }

  /** Returns how far in the stream its sealed segments reach. */
  public OptionalLong sealedOffset() {
    return maybeNumber("sealedOffset");
  }

  /** Returns the total of its key digest, if the table keeps one. */
  public Optional<String> digest() {
    return maybe("digest").map(JsonValue::asString);
  }

  /** Returns how many consumed records have lost. */
  public long outOfOrder() {
    return number("outOfOrder");
  }

  /** Returns how many released keys have gone back to their previous location. */
  public long reverted() {
    return number("reverted");
  }

  /** Returns how many events may have made replicas diverge. */
  public long inconsistent() {
    return number("inconsistent");
  }

  /** Returns its segments, by name. */
  public Map<String, SegmentInfo> segments() {
    return Wire.mapOf(json.get("segments"), SegmentInfo::new);
  }
}
