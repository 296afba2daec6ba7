package org.epochal.pinot;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import org.apache.pinot.segment.local.upsert.BasePartitionUpsertMetadataManager;

/**
 * Pinot's highest comparison value of a partition, which it keeps in a file for its TTLs. It is in
 * one of Guava's AtomicDoubles, whose package depends on how Pinot was built.
 */
final class Watermark {
  private final Number value;
  private final Method compareAndSet;

  Watermark(BasePartitionUpsertMetadataManager manager) {
    try {
      Field field =
          BasePartitionUpsertMetadataManager.class.getDeclaredField("_largestSeenComparisonValue");
      field.setAccessible(true);
      value = (Number) field.get(manager);
      compareAndSet = field.getType().getMethod("compareAndSet", double.class, double.class);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Pinot keeps its watermark elsewhere", e);
    }
  }

  double get() {
    return value.doubleValue();
  }

  void raise(double seen) {
    try {
      double now = get();
      while (Double.compare(seen, now) > 0 && !(Boolean) compareAndSet.invoke(value, now, seen)) {
        now = get();
      }
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("cannot set Pinot's watermark", e);
    }
  }
}
