package org.epochal;

import com.eclipsesource.json.JsonObject;
import com.eclipsesource.json.JsonValue;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** A copy of something that the store has answered. */
public abstract class Info {
  final JsonObject json;

  Info(JsonValue json) {
    this.json = json.asObject();
  }

  long number(String name) {
    return json.get(name).asLong();
  }

  boolean flag(String name) {
    return json.getBoolean(name, false);
  }

  String text(String name) {
    return json.get(name).asString();
  }

  List<String> names(String name) {
    return Wire.namesOf(json.get(name));
  }

  Map<String, String> texts(String name) {
    return Wire.mapOf(json.get(name), JsonValue::asString);
  }

  Optional<JsonValue> maybe(String name) {
    return Optional.ofNullable(json.get(name)).filter(value -> !value.isNull());
  }

  OptionalLong maybeNumber(String name) {
    return maybe(name).isPresent() ? OptionalLong.of(number(name)) : OptionalLong.empty();
  }

  /** Returns the protocol's JSON, with any members that have no accessor. */
  @Override
  public String toString() {
    return json.toString();
  }
}
