package org.epochal;

import com.eclipsesource.json.JsonValue;

/** Whether a query may use a partition of a view. */
public final class Usability extends Info {
  Usability(JsonValue json) {
    super(json);
  }

  /** Returns whether it and all that it is built on can be caught up without a rebuild. */
  public boolean usable() {
    return flag("usable");
  }

  /** Returns the answer as a sentence, with the obstacle if there is one. */
  public String summary() {
    return text("summary");
  }
}
