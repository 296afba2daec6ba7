package org.epochal.pinot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.pinot.segment.local.upsert.ComparisonColumns;
import org.apache.pinot.segment.local.upsert.RecordInfo;
import org.apache.pinot.spi.data.FieldSpec.DataType;
import org.apache.pinot.spi.data.Schema;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ValueOrderTest {
  private static final Map<DataType, List<Comparable<?>>> SAMPLES =
      Map.of(
          DataType.INT, List.of(Integer.MIN_VALUE, -1, 0, 15, 16, Integer.MAX_VALUE),
          DataType.LONG, List.of(Long.MIN_VALUE, -1L, 0L, 1L << 53, (1L << 53) + 1, Long.MAX_VALUE),
          DataType.FLOAT,
              List.of(Float.NEGATIVE_INFINITY, -1f, -0f, 0f, Float.MIN_VALUE, Float.NaN),
          DataType.DOUBLE,
              List.of(
                  Double.NEGATIVE_INFINITY,
                  -2.5,
                  -1.0,
                  -0.0,
                  0.0,
                  1e300,
                  Double.POSITIVE_INFINITY,
                  Double.NaN,
                  Double.longBitsToDouble(-1)),
          DataType.STRING,
              List.of(
                  "",
                  "\0",
                  "\0\0",
                  "\1",
                  "\2",
                  "=",
                  "a",
                  "a\0",
                  "a\1b",
                  "ab",
                  "\ud6ff",
                  "\ud700",
                  "\ud7ff",
                  "\ud83d",
                  "\ud83d\ude00",
                  "\ue000",
                  "\uffff"),
          DataType.BIG_DECIMAL,
              Stream.of(
                      "-1e40", "-10", "-9.9", "-1.23", "-1.2", "-1.20", "-1e-40", "0", "0.00",
                      "1e-40", "0.1", "1.2", "1.20", "1.23", "9.9", "10", "1e1", "1e40")
                  .map(BigDecimal::new)
                  .collect(Collectors.toList()));

  private static ValueOrder orderOf(DataType... types) throws Unsupported {
    Schema.SchemaBuilder schema = new Schema.SchemaBuilder();
    List<String> columns = new ArrayList<>();
    for (DataType type : types) {
      columns.add("c" + columns.size());
      schema.addSingleValueDimension(columns.get(columns.size() - 1), type);
    }
    return new ValueOrder(schema.build(), columns, false);
  }

  @SuppressWarnings({"rawtypes", "unchecked"}) // Pinot's values are raw Comparables.
  private static void assertSameOrder(ValueOrder order, List<? extends Comparable> values) {
    for (Comparable a : values) {
      for (Comparable b : values) {
        Object x = order.encodeSealed(new RecordInfo(null, 0, a, false));
        Object y = order.encodeSealed(new RecordInfo(null, 0, b, false));
        int expected = Integer.signum(a.compareTo(b));
        assertEquals(expected, Integer.signum(((Comparable) x).compareTo(y)), a + " and " + b);
        if (x instanceof String) {
          assertEquals(
              expected,
              Integer.signum(
                  Arrays.compareUnsigned(
                      ((String) x).getBytes(UTF_8), ((String) y).getBytes(UTF_8))),
              a + " and " + b);
        }
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"INT", "LONG", "FLOAT", "DOUBLE", "STRING", "BIG_DECIMAL"})
  void theStoresOrderIsJavasAloneAndInTuples(DataType type) throws Unsupported {
    assertSameOrder(orderOf(type), SAMPLES.get(type));
    List<Comparable<?>> firsts = new ArrayList<>(SAMPLES.get(type));
    firsts.add(null);
    List<ComparisonColumns> tuples = new ArrayList<>();
    for (Comparable<?> first : firsts) {
      for (String second : Arrays.asList(null, "", "\uffff")) {
        tuples.add(
            new ComparisonColumns(
                new Comparable<?>[] {first, second},
                ComparisonColumns.SEALED_SEGMENT_COMPARISON_INDEX));
      }
    }
    assertSameOrder(orderOf(type, DataType.STRING), tuples);
  }

  @ParameterizedTest
  @EnumSource(names = {"INT", "LONG", "FLOAT", "DOUBLE"})
  void aSweepsBoundPartsValuesAsPinotsDoublesDo(DataType type) throws Unsupported {
    ValueOrder order = orderOf(type);
    for (double threshold :
        List.of(
            Double.NEGATIVE_INFINITY,
            -1.5,
            -0.0,
            0.0,
            15.5,
            16.0,
            0x1p53,
            0x1p53 + 2,
            0x1p63,
            Double.NaN)) {
      for (Comparable<?> value : SAMPLES.get(type)) {
        long stored = (Long) order.encodeSealed(new RecordInfo(null, 0, value, false));
        assertEquals(
            ((Number) value).doubleValue() < threshold,
            stored < order.leastNotBelow(threshold),
            value + " and " + threshold);
      }
    }
  }
}
