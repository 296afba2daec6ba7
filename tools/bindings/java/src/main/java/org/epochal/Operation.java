package org.epochal;

import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonArray;
import com.eclipsesource.json.JsonObject;
import java.util.List;
import java.util.Objects;

/**
 * Something to commit. The subclasses are generated from the schema.
 *
 * @param <R> the kind of its result
 */
public abstract class Operation<R extends Committed> extends Struct {
  private Records records; // Null if the operation has no such member.
  private List<Operation<?>> steps; // Null unless it is an atomic.

  Operation(String name) {
    put("op", name);
  }

  void put(String name, Records batch) {
    records = Objects.requireNonNull(batch, name);
  }

  void put(String name, List<? extends Operation<?>> operations) {
    steps = List.copyOf(Objects.requireNonNull(operations, name));
  }

  abstract R result(JsonObject answer);

  /** Returns an atomic's operations, and for any other operation just itself. */
  List<Operation<?>> steps() {
    return steps == null ? List.of(this) : steps;
  }

  int recordCount() {
    return records == null ? 0 : records.size();
  }

  @Override
  JsonObject toJson() {
    return toJson(null);
  }

  /** Leaves out the records of {@code packed}, the first time that it occurs. */
  private JsonObject toJson(Operation<?> packed) {
    JsonObject json = super.toJson();
    if (records != null && packed != this) {
      json.add("records", records.toJson());
    }
    if (steps != null) {
      int packedAt = packed == null ? -1 : steps.indexOf(packed);
      JsonArray list = Json.array();
      for (Operation<?> step : steps) {
        list.add(step.toJson(list.size() == packedAt ? packed : null));
      }
      json.add("operations", list);
    }
    return json;
  }

  R commit(Handle store, CommitOptions options) {
    Operation<?> largest = null;
    for (Operation<?> step : steps()) {
      if (step.recordCount() > (largest == null ? 0 : largest.recordCount())) {
        largest = step;
      }
    }
    JsonObject request = toJson(largest).merge(options.members);
    Reply reply = store.call(request, largest == null ? null : largest.records);
    R result = result(Reply.answerOf(reply));
    result.unpack(this, reply);
    return result;
  }
}
