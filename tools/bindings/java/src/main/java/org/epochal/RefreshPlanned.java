package org.epochal;

import com.eclipsesource.json.JsonObject;
import java.util.List;

/** The result of a {@link BeginRefresh}. */
public final class RefreshPlanned extends Committed {
  RefreshPlanned(JsonObject answer) {
    super(answer);
  }

  /** Returns the way that the refresh takes. */
  public Route route() {
    return Wire.constantOf(Route.values(), text("route"));
  }

  /** Returns the partitions to compute afresh. */
  public List<String> rebuild() {
    return names("rebuild");
  }

  /** Returns the partitions to bring up to date from the stream of row changes. */
  public List<String> catchUp() {
    return names("catchUp");
  }
}
