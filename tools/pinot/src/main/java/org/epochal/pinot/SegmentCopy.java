package org.epochal.pinot;

import java.util.HashMap;
import java.util.Map;
import org.apache.pinot.common.utils.LLCSegmentName;
import org.apache.pinot.segment.spi.IndexSegment;
import org.apache.pinot.segment.spi.MutableSegment;
import org.epochal.SegmentInfo;

/** A copy of a segment in the store, and Pinot's object for it. Its partition's lock guards it. */
final class SegmentCopy {
  // The copy's attributes in the store.
  private static final String CRC = "crc";
  private static final String CREATED = "created";
  private static final String HIGHEST = "highest";
  private static final String KEYLESS = "keyless";
  private static final String CONSUMED = "consumed";

  final String name;

  /** The number in a consumed segment's name, and -1 for an uploaded one. */
  final long sequence;

  /** The time by which Pinot breaks a tie with an uploaded segment. */
  final long created;

  /** Whether it is consuming or committing in the store. */
  final boolean unsealed;

  /** Whether this server consumed its rows, and a restart has taken them back. */
  boolean rewound;

  /** Whether the store still takes rows for it. */
  boolean consuming;

  /** Null until a load has given all of its rows. */
  String crc;

  /** Its highest comparison value, if the table has a TTL. */
  double highest = Double.NEGATIVE_INFINITY;

  /** Whether it came wholly past the metadata TTL, so that the store has none of its docs. */
  boolean keyless;

  /** Null until Pinot has announced the segment, and again once Pinot has removed it. */
  IndexSegment segment;

  /** Whether Pinot has removed it past the metadata TTL, and its keys wait for the next sweep. */
  boolean expired;

  final DocMap docs = new DocMap();

  SegmentCopy(IndexSegment segment, long created) {
    this.name = segment.getSegmentName();
    LLCSegmentName consumed = LLCSegmentName.of(name);
    this.sequence = consumed == null ? -1 : consumed.getSequenceNumber();
    this.created = created;
    this.unsealed = segment instanceof MutableSegment;
    this.consuming = unsealed;
    this.segment = segment;
  }

  SegmentCopy(String name, SegmentInfo stored) {
    Map<String, String> attributes = stored.attributes();
    this.name = name;
    this.sequence = stored.sequence() - 1;
    this.created = Long.parseLong(attributes.get(CREATED));
    this.unsealed = stored.offset().isPresent();
    this.crc = attributes.get(CRC);
    this.rewound = crc == null && attributes.containsKey(CONSUMED);
    this.keyless = attributes.containsKey(KEYLESS);
    if (attributes.containsKey(HIGHEST)) {
      this.highest = Double.parseDouble(attributes.get(HIGHEST));
    }
  }

  /** The store's sequences start at 0, which uploaded segments get. */
  long storedSequence() {
    return sequence + 1;
  }

  /** Returns the attributes that the copy starts with. {@code replaced} may be null. */
  Map<String, String> firstAttributes(SegmentCopy replaced) {
    boolean consumed = unsealed || rewound || (replaced != null && replaced.unsealed);
    return consumed
        ? Map.of(CREATED, Long.toString(created), CONSUMED, "true")
        : Map.of(CREATED, Long.toString(created));
  }

  /** Returns the attributes that are committed together with the end of its load. */
  Map<String, String> lastAttributes(String loadedCrc) {
    Map<String, String> attributes =
        new HashMap<>(Map.of(CRC, loadedCrc, HIGHEST, Double.toString(highest)));
    if (keyless) {
      attributes.put(KEYLESS, "true");
    }
    return attributes;
  }
}
