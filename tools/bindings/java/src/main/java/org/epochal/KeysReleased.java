package org.epochal;

import com.eclipsesource.json.JsonObject;

/**
 * The result of an operation that ends a copy of a segment. Until a load ends, both counts are 0.
 */
public final class KeysReleased extends Committed {
  KeysReleased(JsonObject answer) {
    super(answer);
  }

  /** Returns how many keys are gone. */
  public long removed() {
    return json.getLong("removed", 0);
  }

  /** Returns how many keys went back to their previous location. */
  public long reverted() {
    return json.getLong("reverted", 0);
  }
}
