package org.epochal;

import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonObject;
import java.util.Objects;

/** The members of an operation, or of a part of one. They are checked when it is committed. */
public abstract class Struct {
  final JsonObject members = Json.object();

  Struct() {}

  void put(String name, Object value) {
    members.set(name, Wire.valueOf(Objects.requireNonNull(value, name)));
  }

  JsonObject toJson() {
    return new JsonObject(members);
  }

  /** Returns the JSON that the command line takes. */
  @Override
  public String toString() {
    return toJson().toString();
  }
}
