package org.epochal;

import com.eclipsesource.json.JsonObject;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The result of an operation. */
public class Committed extends Info {
  private final List<Outcome> outcomes = new ArrayList<>();
  private final List<DocChanges> changes = new ArrayList<>();

  Committed(JsonObject answer) {
    super(answer);
  }

  /** Returns the operation's place in the journal. */
  public long index() {
    return number("index");
  }

  /** Returns what became of each record, if {@link CommitOptions#outcomes} asked for that. */
  public List<Outcome> outcomes() {
    return Collections.unmodifiableList(outcomes);
  }

  /** Returns whose valid docs changed, if {@link CommitOptions#changes} asked for that. */
  public List<DocChanges> changes() {
    return Collections.unmodifiableList(changes);
  }

  /** Returns a result for each of {@link Operation#steps}. */
  List<Committed> stepsOf(Operation<?> operation) {
    return List.of(this);
  }

  /** Hands the packed outcomes and changes to the steps that they belong to. */
  void unpack(Operation<?> operation, Reply reply) {
    List<Committed> results = stepsOf(operation);
    SegmentNames names = new SegmentNames();
    Entry outcome = new Entry(reply.packed);
    for (int step = 0; outcome.exists(); step++) {
      for (int left = operation.steps().get(step).recordCount(); left > 0; left--) {
        results.get(step).outcomes.add(new Outcome(outcome, names));
      }
    }
    for (Entry docs = new Entry(reply.changes); docs.exists(); docs.next()) {
      DocChanges.add(docs, names.of(docs), results.get(docs.doc()).changes);
    }
  }
}
