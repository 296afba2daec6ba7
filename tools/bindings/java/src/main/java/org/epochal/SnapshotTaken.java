package org.epochal;

import com.eclipsesource.json.JsonObject;
import com.eclipsesource.json.JsonValue;
import java.util.Optional;

/** The result of a {@link TakeSnapshot}. */
public final class SnapshotTaken extends Committed {
  SnapshotTaken(JsonObject answer) {
    super(answer);
  }

  /**
   * Returns the total of the key digest, as {@link ConfirmRebuild} takes it. A load leaves none.
   */
  public Optional<String> digest() {
    JsonValue total = json.get("snapshot").asObject().get("keyDigest").asObject().get("total");
    return total.isNull() ? Optional.empty() : Optional.of(total.asString());
  }

  /** Returns the whole report, as JSON. */
  public String report() {
    return json.get("snapshot").toString();
  }
}
