package org.epochal.pinot;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * Tells a load which segments keep a key when the comparison values are equal. Pinot's rule is no
 * total order once segments are uploaded, so the store's sequences cannot always stand for it.
 */
final class Ties {
  /** Pinot's {@code shouldReplaceOnComparisonTie}. */
  interface Rule {
    boolean replaces(String name, String holder, long created, long holderCreated);
  }

  private final Rule rule;

  Ties(Rule rule) {
    this.rule = rule;
  }

  /** Returns no list if the sequences give the same answers. */
  Optional<List<String>> yieldsTo(SegmentCopy copy, Collection<SegmentCopy> all) {
    List<String> stronger = new ArrayList<>();
    boolean bySequence = true;
    for (SegmentCopy other : all) {
      if (!other.name.equals(copy.name)) {
        boolean wins = wins(copy, other);
        bySequence &= wins ? copy.sequence > other.sequence : copy.sequence < other.sequence;
        if (!wins) {
          stronger.add(other.name);
        }
      }
    }
    return bySequence ? Optional.empty() : Optional.of(stronger);
  }

  private boolean wins(SegmentCopy copy, SegmentCopy other) {
    // When its rows were consumed, they won every tie with an uploaded segment. The restart that
    // took them back must not change that.
    if (other.sequence >= 0 ? copy.sequence >= 0 : copy.rewound) {
      return copy.sequence > other.sequence;
    }
    return rule.replaces(copy.name, other.name, copy.created, other.created);
  }
}
