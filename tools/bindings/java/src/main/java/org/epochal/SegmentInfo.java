package org.epochal;

import com.eclipsesource.json.JsonValue;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** One copy of a segment. */
public class SegmentInfo extends Info {
  /** Where a copy is in its life. */
  public enum State {
    /** It is complete. */
    SEALED,
    /** It takes records. */
    CONSUMING,
    /** It has stopped consuming, and waits for its sealed copy. */
    COMMITTING,
    /** More parts of it are to come. */
    LOADING
  }

  SegmentInfo(JsonValue json) {
    super(json);
  }

  /** Returns where it is in its life. */
  public State state() {
    return Wire.constantOf(State.values(), text("state"));
  }

  /** Returns its rank in ties. */
  public long sequence() {
    return number("sequence");
  }

  /** Returns its last doc plus one. */
  public int docCount() {
    return (int) number("docCount");
  }

  /** Returns how many of its docs hold their key. */
  public int validDocCount() {
    return (int) number("validDocCount");
  }

  /** Returns how many valid docs are not tombstones. */
  public int queryableDocCount() {
    return (int) number("queryableDocCount");
  }

  /** Returns where in the stream a consuming or committing segment began. */
  public OptionalLong startOffset() {
    return maybeNumber("startOffset");
  }

  /** Returns where in the stream a consuming or committing segment stands. */
  public OptionalLong offset() {
    return maybeNumber("offset");
  }

  /** Returns the host's own metadata. */
  public Map<String, String> attributes() {
    return texts("attributes");
  }

  /** Returns the copy that a loading segment replaces. A {@link Query} lists that one by itself. */
  public Optional<SegmentInfo> replaces() {
    return maybe("outgoing").filter(JsonValue::isObject).map(SegmentInfo::new);
  }
}
