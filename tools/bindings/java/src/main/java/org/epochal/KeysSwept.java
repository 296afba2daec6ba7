package org.epochal;

import com.eclipsesource.json.JsonObject;

/** The result of a {@link SweepKeys}. */
public final class KeysSwept extends Committed {
  KeysSwept(JsonObject answer) {
    super(answer);
  }

  /** Returns how many keys have expired. */
  public long removed() {
    return number("removed");
  }

  /** Returns whether the sweep did nothing, because a segment is loading. */
  public boolean loading() {
    return flag("loading");
  }
}
