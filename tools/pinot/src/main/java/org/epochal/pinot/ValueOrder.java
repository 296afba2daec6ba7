package org.epochal.pinot;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import org.apache.pinot.segment.local.upsert.ComparisonColumns;
import org.apache.pinot.segment.local.upsert.RecordInfo;
import org.apache.pinot.spi.data.FieldSpec;
import org.apache.pinot.spi.data.FieldSpec.DataType;
import org.apache.pinot.spi.data.Schema;
import org.epochal.ComparisonType;
import org.epochal.Location;

/**
 * Turns comparison values into the store's, so that its order is that of Java's {@code compareTo}.
 * One column of whole or floating numbers becomes a Long, and anything else a String.
 */
final class ValueOrder {
  /** Parts the columns of a tuple, in which a null is empty and any other value starts with "=". */
  private static final String BETWEEN = "\0";

  private static final int MAX_VALUE_BYTES = 64 << 10;

  private final List<DataType> types = new ArrayList<>();
  private final boolean whole;
  private final boolean floating;

  ValueOrder(Schema schema, List<String> columns, boolean hasTtl) throws Unsupported {
    long bytes = 0;
    for (String column : columns) {
      FieldSpec spec = schema.getFieldSpecFor(column);
      DataType type = spec.getDataType().getStoredType();
      if (!spec.isSingleValueField() || !(type.isNumeric() || type == DataType.STRING)) {
        throw new Unsupported("its comparison column " + column + " is no single number or string");
      }
      types.add(type);
      bytes += type == DataType.STRING ? 2 + 5L * spec.getEffectiveMaxLength() : 64;
    }
    if (types.isEmpty()) {
      throw new Unsupported("it has neither a comparison column nor a time column");
    }
    if (bytes > MAX_VALUE_BYTES) {
      throw new Unsupported("the maxLength of its comparison columns allows values of over 64 KiB");
    }
    whole = types.equals(List.of(DataType.INT)) || types.equals(List.of(DataType.LONG));
    floating = types.equals(List.of(DataType.FLOAT)) || types.equals(List.of(DataType.DOUBLE));
    if (!whole && !floating && hasTtl) {
      throw new Unsupported(
          "a TTL needs one comparison column of INT, LONG, TIMESTAMP, FLOAT or DOUBLE");
    }
  }

  ComparisonType type() {
    return whole || floating ? ComparisonType.LONG : ComparisonType.STRING;
  }

  /**
   * Whether a consumed row has only one of its columns, and inherits the rest from its key's row.
   */
  boolean inherits() {
    return types.size() > 1;
  }

  Object encodeSealed(RecordInfo row) {
    if (!inherits()) {
      return encode(row.getComparisonValue());
    }
    String[] tuple = new String[types.size()];
    for (int i = 0; i < tuple.length; i++) {
      tuple[i] = column(row, i);
    }
    return String.join(BETWEEN, tuple);
  }

  /**
   * With several columns, the result differs from the current value only in the row's own column,
   * so that column decides. {@code current} is null for a new key, and may be with one column.
   */
  Object encodeConsumed(RecordInfo row, Location current) {
    if (!inherits() || current == null) {
      return encodeSealed(row);
    }
    String[] tuple = ((String) current.value()).split(BETWEEN, -1);
    int own = ((ComparisonColumns) row.getComparisonValue()).getComparableIndex();
    tuple[own] = column(row, own);
    return String.join(BETWEEN, tuple);
  }

  /** Returns whether a consumed row will take its key. */
  boolean wins(RecordInfo row, Location current) {
    Object value = encodeConsumed(row, current);
    return value instanceof Long
        ? (Long) value >= (Long) current.value()
        : ((String) value).compareTo((String) current.value()) >= 0;
  }

  /**
   * Returns the least stored value that Pinot, which compares doubles, finds not below a threshold.
   */
  long leastNotBelow(double threshold) {
    long low = whole ? Long.MIN_VALUE : ordered(Double.NEGATIVE_INFINITY);
    long high = whole ? Long.MAX_VALUE - 1 : ordered(Double.POSITIVE_INFINITY);
    while (low < high) {
      long middle = (low & high) + ((low ^ high) >> 1);
      if ((whole ? (double) middle : Double.longBitsToDouble(flipNegative(middle))) < threshold) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  private Object encode(Object value) {
    if (whole) {
      return value instanceof Long ? value : (Object) ((Number) value).longValue();
    }
    return floating ? (Object) ordered(((Number) value).doubleValue()) : text(types.get(0), value);
  }

  private String column(RecordInfo row, int at) {
    Object value = ((ComparisonColumns) row.getComparisonValue()).getValues()[at];
    return value == null ? "" : "=" + text(types.get(at), value);
  }

  private static String text(DataType type, Object value) {
    switch (type) {
      case STRING:
        return escape((String) value);
      case BIG_DECIMAL:
        return decimal((BigDecimal) value);
      case FLOAT:
      case DOUBLE:
        return hex(ordered(((Number) value).doubleValue()));
      default:
        return hex(((Number) value).longValue());
    }
  }

  /** Puts -0 below 0, and NaN on top. */
  private static long ordered(double value) {
    return flipNegative(Double.doubleToLongBits(value));
  }

  private static long flipNegative(long bits) {
    return bits < 0 ? bits ^ Long.MAX_VALUE : bits;
  }

  private static String hex(long value) {
    String digits = Long.toHexString(value ^ Long.MIN_VALUE);
    return "0".repeat(16 - digits.length()) + digits;
  }

  /**
   * Java orders strings by UTF-16 unit, and the store by UTF-8. The two agree on the result, which
   * has no surrogate and no NUL. Most text is unchanged.
   */
  private static String escape(String text) {
    StringBuilder escaped = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); i++) {
      char unit = text.charAt(i);
      if (unit <= 1) {
        escaped.append('\1').append((char) (unit + 1));
      } else if (unit >= 0xD700) {
        escaped.append((char) (0xD700 + (unit >> 8) - 0xD7)).append((char) (0x100 + (unit & 0xFF)));
      } else {
        escaped.append(unit);
      }
    }
    return escaped.toString();
  }

  /** The sign, the exponent, and the digits. For a negative number the last two are inverted. */
  private static String decimal(BigDecimal value) {
    if (value.signum() == 0) {
      return "o";
    }
    BigDecimal number = value.stripTrailingZeros();
    long exponent = (long) number.precision() - number.scale();
    String digits = number.unscaledValue().abs().toString();
    if (value.signum() > 0) {
      return "p" + hex(exponent) + digits;
    }
    StringBuilder inverted = new StringBuilder("n").append(hex(-exponent));
    digits.chars().forEach(digit -> inverted.append('9' - digit));
    return inverted.append('~').toString(); // Above any digit, so -1.2 is above -1.23.
  }
}
