package org.epochal.pinot;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import org.apache.pinot.segment.local.utils.HashUtils;
import org.apache.pinot.spi.config.table.HashFunction;
import org.apache.pinot.spi.data.readers.PrimaryKey;
import org.apache.pinot.spi.utils.ByteArray;

/** A primary key's bytes in the store: Pinot's own, after the table's hash function. */
final class Keys {
  /** The store's limit. Pinot has none. */
  private static final int MAX_BYTES = 64 << 10;

  private Keys() {}

  static byte[] encode(PrimaryKey key, HashFunction function) {
    byte[] bytes =
        function == HashFunction.NONE
            ? key.asBytes()
            : ((ByteArray) HashUtils.hashPrimaryKey(key, function)).getBytes();
    return bytes.length < MAX_BYTES ? bytes : shorten(bytes);
  }

  /** The result has a length that no other key is stored with. */
  private static byte[] shorten(byte[] key) {
    try {
      return Arrays.copyOf(MessageDigest.getInstance("SHA-256").digest(key), MAX_BYTES);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }
}
