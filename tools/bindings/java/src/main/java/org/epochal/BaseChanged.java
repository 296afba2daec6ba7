package org.epochal;

import com.eclipsesource.json.JsonObject;
import java.util.List;
import java.util.Map;

/** The result of a change to a base table. */
public final class BaseChanged extends Committed {
  BaseChanged(JsonObject answer) {
    super(answer);
  }

  /** Returns, for each view, the partitions whose latest epoch rose. */
  public Map<String, List<String>> raised() {
    return Wire.mapOf(json.get("raised"), Wire::namesOf);
  }

  /** Returns the views that were invalidated as a whole. */
  public List<String> invalidated() {
    return names("invalidated");
  }
}
