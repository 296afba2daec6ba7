package org.epochal;

import com.eclipsesource.json.JsonObject;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/** The segments of some tables at one index, in which each live key is queryable once. */
public final class Query extends Hold {
  Query(Handle handle) {
    super(handle);
  }

  /** One copy of a segment. During a load a query has two of one name. */
  public final class Segment extends SegmentInfo {
    private final String table;

    private Segment(String table, JsonObject json) {
      super(json);
      this.table = table;
    }

    /** Returns the number of its partition. */
    public int partition() {
      return (int) number("partition");
    }

    /** Returns its name. */
    public String name() {
      return text("segment");
    }

    /** Returns whether a load is replacing this copy. */
    public boolean outgoing() {
      return flag("outgoing");
    }

    /** Returns the docs that the query should read. The query must still be open. */
    public RoaringBitmap queryableDocs() {
      JsonObject request = Reads.docs(table, partition(), name()).add("outgoing", outgoing());
      return DocChanges.bitmapOf(handle.fetch(request, null));
    }
  }

  /** Returns the index that the query sees. */
  public long index() {
    return handle.answer.get("index").asLong();
  }

  /** Returns the segments of one of the query's tables. */
  public List<Segment> segments(String table) {
    JsonObject answer =
        handle.ask(Wire.request("read", "segments").add("table", Wire.required(table)));
    return Wire.listOf(answer.get("segments"), segment -> new Segment(table, segment));
  }
}
