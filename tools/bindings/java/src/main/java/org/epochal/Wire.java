package org.epochal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonArray;
import com.eclipsesource.json.JsonObject;
import com.eclipsesource.json.JsonValue;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Java's values in the protocol's JSON. */
final class Wire {
  private Wire() {}

  static JsonObject parse(byte[] json) {
    return Json.parse(new String(json, UTF_8)).asObject();
  }

  /** Unlike {@link String#getBytes}, refuses half a surrogate pair, which would become "?". */
  static byte[] utf8(String text) {
    try {
      ByteBuffer encoded = UTF_8.newEncoder().encode(CharBuffer.wrap(text));
      byte[] bytes = new byte[encoded.remaining()];
      encoded.get(bytes);
      return bytes;
    } catch (CharacterCodingException e) {
      throw new EpochalException(ErrorCode.INVALID, "a text has half of a surrogate pair");
    }
  }

  static byte[] terminated(Object text) {
    return utf8(text + "\0");
  }

  static JsonObject request(String verb, String name) {
    return Json.object().add(verb, name);
  }

  static JsonObject request(String verb, String name, String table, int partition) {
    return request(verb, name).add("table", required(table)).add("partition", partition);
  }

  static String required(String name) {
    return Objects.requireNonNull(name, "a name is null");
  }

  static long millis(Duration timeout) {
    return Math.min(Math.max(0, TimeUnit.MILLISECONDS.convert(timeout)), 1L << 62);
  }

  static JsonValue valueOf(Object value) {
    if (value instanceof String) {
      return Json.value((String) value);
    } else if (value instanceof Boolean) {
      return Json.value((Boolean) value);
    } else if (value instanceof Number) {
      return numberOf((Number) value);
    } else if (value instanceof Enum) {
      return Json.value(nameOf((Enum<?>) value));
    } else if (value instanceof Struct) {
      return ((Struct) value).toJson();
    } else if (value instanceof Map) {
      JsonObject object = Json.object();
      for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
        object.add((String) entry.getKey(), valueOf(entry.getValue()));
      }
      return object;
    }
    JsonArray array = Json.array();
    for (Object element : (Collection<?>) Objects.requireNonNull(value, "an element is null")) {
      array.add(valueOf(element));
    }
    return array;
  }

  private static JsonValue numberOf(Number number) {
    if (!Double.isFinite(number.doubleValue())) {
      throw new EpochalException(ErrorCode.INVALID, "expected a finite number, not " + number);
    }
    return number instanceof Float
        ? Json.value(number.doubleValue())
        : Json.parse(number.toString());
  }

  /** The protocol spells NOT_FOUND as notFound. */
  static String nameOf(Enum<?> constant) {
    StringBuilder name = new StringBuilder(constant.name().toLowerCase(Locale.ROOT));
    for (int at = name.indexOf("_"); at >= 0; at = name.indexOf("_")) {
      name.deleteCharAt(at).setCharAt(at, Character.toUpperCase(name.charAt(at)));
    }
    return name.toString();
  }

  /** The jar carries its own library, so every name that it sends has a constant. */
  static <E extends Enum<E>> E constantOf(E[] constants, String name) {
    for (E constant : constants) {
      if (nameOf(constant).equals(name)) {
        return constant;
      }
    }
    throw new IllegalArgumentException("the binding has no constant for " + name);
  }

  static List<String> namesOf(JsonValue array) {
    List<String> names = new ArrayList<>();
    for (JsonValue name : array.asArray()) {
      names.add(name.asString());
    }
    return names;
  }

  static <T> List<T> listOf(JsonValue array, Function<JsonObject, T> convert) {
    List<T> list = new ArrayList<>();
    for (JsonValue element : array.asArray()) {
      list.add(convert.apply(element.asObject()));
    }
    return list;
  }

  static <T> Map<String, T> mapOf(JsonValue object, Function<JsonValue, T> convert) {
    Map<String, T> map = new LinkedHashMap<>();
    for (JsonObject.Member member : object.asObject()) {
      map.put(member.getName(), convert.apply(member.getValue()));
    }
    return map;
  }
}
