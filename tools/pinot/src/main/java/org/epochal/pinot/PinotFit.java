package org.epochal.pinot;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import org.apache.pinot.segment.local.upsert.BasePartitionUpsertMetadataManager;
import org.apache.pinot.segment.local.upsert.ConcurrentMapTableUpsertMetadataManager;
import org.apache.pinot.segment.local.upsert.TableUpsertMetadataManager;
import org.apache.pinot.segment.local.upsert.UpsertViewManager;

/**
 * Checks that this Pinot has the classes that the plugin was tested with. Linking would not tell: a
 * hook that Pinot has renamed is simply never called, and rows go wrong without an error.
 */
final class PinotFit {
  /** What {@link #outline} gives for Pinot 1.5.1. */
  private static final int TESTED = 0xb03b9889;

  private PinotFit() {}

  static void check() throws Unsupported {
    int found = outline();
    if (found != TESTED) {
      throw new Unsupported(
          "this jar was built for Pinot 1.5.1, whose upsert classes differ from this Pinot's ("
              + Integer.toHexString(found)
              + ")");
    }
  }

  /** Hashes the methods that the plugin overrides, calls, or relies on Pinot to call. */
  private static int outline() {
    int sum = 0;
    for (Class<?> type :
        List.of(
            BasePartitionUpsertMetadataManager.class,
            ConcurrentMapTableUpsertMetadataManager.class,
            TableUpsertMetadataManager.class,
            UpsertViewManager.class)) {
      for (Method method : type.getDeclaredMethods()) {
        int modifiers = method.getModifiers();
        if (!method.isSynthetic()
            && (Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers))) {
          sum += hash(method);
        }
      }
    }
    return sum;
  }

  private static int hash(Method method) {
    int hash = 31 * method.getName().hashCode() + method.getReturnType().getName().hashCode();
    for (Class<?> parameter : method.getParameterTypes()) {
      hash = 31 * hash + parameter.getName().hashCode();
    }
    return Modifier.isAbstract(method.getModifiers()) ? ~hash : hash;
  }
}
