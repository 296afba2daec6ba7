package org.epochal;

import com.eclipsesource.json.JsonObject;
import com.eclipsesource.json.JsonValue;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The result of an {@link Atomic}. Outcomes and changes are in the results of its operations. */
public final class AllCommitted extends Committed {
  private final List<Operation<?>> operations = new ArrayList<>();
  private final List<Committed> results = new ArrayList<>();

  AllCommitted(JsonObject answer) {
    super(answer);
  }

  /** Returns each operation's result, in order. */
  public List<Committed> results() {
    return Collections.unmodifiableList(results);
  }

  /** Returns the result of one of the atomic's operations, with its own type. */
  @SuppressWarnings("unchecked") // That operation made it.
  public <R extends Committed> R resultOf(Operation<R> operation) {
    int at = operations.indexOf(operation);
    if (at < 0) {
      throw new IllegalArgumentException("the atomic does not have this operation");
    }
    return (R) results.get(at);
  }

  @Override
  List<Committed> stepsOf(Operation<?> atomic) {
    operations.addAll(atomic.steps());
    for (JsonValue result : json.get("results").asArray()) {
      JsonObject own = new JsonObject(result.asObject()).add("index", index());
      results.add(operations.get(results.size()).result(own));
    }
    return results;
  }
}
