package org.epochal.pinot;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.pinot.common.utils.LLCSegmentName;
import org.apache.pinot.spi.data.readers.GenericRow;
import org.apache.pinot.spi.utils.ConsumingSegmentConsistencyModeListener;
import org.roaringbitmap.RoaringBitmap;

/** One partition on Pinot's own manager and on the plugin, which take the same steps. */
final class Twins implements AutoCloseable {
  final Kind kind;
  final Catalog catalog = new Catalog();
  final Replica stock;
  final Replica ours;

  /** The messages of each segment that is not sealed, oldest first. */
  final Map<String, List<Map<String, Object>>> unsealed = new LinkedHashMap<>();

  final List<String> sealed = new ArrayList<>();
  String open; // The segment that consumes, or null.

  private final Path deepStore;
  private int sequence;

  Twins(Kind kind, Path folder) throws Exception {
    this(kind, folder, config -> {});
  }

  Twins(Kind kind, Path folder, Consumer<ObjectNode> change) throws Exception {
    this.kind = kind;
    deepStore = folder.resolve("deep");
    ObjectNode config = kind.config(catalog.table);
    change.accept(config);
    stock = new Replica(catalog, folder.resolve("stock"), kind.schema(catalog.table), config);
    ours =
        new Replica(
            catalog,
            folder.resolve("ours"),
            kind.schema(catalog.table),
            Kind.withEpochal(config, true));
    stock.start();
    ours.start();
  }

  List<Replica> both() {
    return List.of(stock, ours);
  }

  boolean servedByEpochal() {
    return ours.manager() instanceof PartitionManager;
  }

  /** Starts the next segment. The one before stays unsealed until it is committed. */
  String startConsuming() throws Exception {
    if (open != null) {
      catalog.assign(open, "ONLINE");
    }
    open = new LLCSegmentName(catalog.table, 0, ++sequence, 0).getSegmentName();
    catalog.assign(open, "CONSUMING");
    unsealed.put(open, new ArrayList<>());
    for (Replica replica : both()) {
      replica.startConsuming(open, 10_000);
    }
    return open;
  }

  void consume(Map<String, Object> message) throws Exception {
    unsealed.get(open).add(message);
    for (Replica replica : both()) {
      replica.consume(open, message);
    }
  }

  void consume(String key, int value, long n) throws Exception {
    consume(kind.row(key, value, n));
  }

  /** Consumes rows of the form "key value n" into a segment of their own, and commits it. */
  String segment(String... rows) throws Exception {
    String name = startConsuming();
    for (String row : rows) {
      consume(parse(row));
    }
    commit(name);
    return name;
  }

  /** Without an n, the row is a delete. */
  Map<String, Object> parse(String row) {
    String[] parts = row.split(" ", -1);
    Map<String, Object> message =
        kind.row(
            parts[0], Integer.parseInt(parts[1]), parts.length > 2 ? Long.parseLong(parts[2]) : 0);
    message.put("deleted", parts.length == 2);
    return message;
  }

  void commit(String name) throws Exception {
    stock.seal(name, deepStore);
    install(name);
  }

  /**
   * Commits a copy of only the first rows, as a replica that consumed fewer would have built it.
   */
  void commitFirst(String name, int docs) throws Exception {
    replace(name, stock.rows(name, RoaringBitmap.bitmapOfRange(0, docs)));
  }

  String upload(String name, List<Map<String, Object>> messages) throws Exception {
    replace(name, messages.stream().map(Replica::rowOf).collect(Collectors.toList()));
    return name;
  }

  String uploadName(int number, int created) {
    return "up" + number + "__" + catalog.table + "__0__19700101T0000Z__" + created;
  }

  void replace(String name, List<GenericRow> rows) throws Exception {
    stock.build(name, rows, deepStore);
    install(name);
  }

  private void install(String name) throws Exception {
    catalog.assign(name, "ONLINE");
    if (!sealed.contains(name)) {
      sealed.add(name);
    }
    unsealed.remove(name);
    open = name.equals(open) ? null : open;
    for (Replica replica : both()) {
      replica.download(name, deepStore);
      replica.announce(name);
    }
  }

  void remove(String name) {
    catalog.assign(name, null);
    sealed.remove(name);
    unsealed.remove(name);
    open = name.equals(open) ? null : open;
    both().forEach(replica -> replica.remove(name));
  }

  void restart(Replica replica) throws Exception {
    restart(replica, new Random(0), false);
  }

  /**
   * Starts a replica again. It is told of the sealed segments in any order, and consumes the open
   * one from its start, if {@code eager} before it has them all.
   */
  void restart(Replica replica, Random random, boolean eager) throws Exception {
    replica.close();
    replica.start();
    List<String> waiting = new ArrayList<>();
    for (String name : sealed) {
      if (!replica.preload(name)) {
        waiting.add(name);
      }
    }
    Collections.shuffle(waiting, random);
    int early = eager ? random.nextInt(waiting.size() + 1) : waiting.size();
    for (String name : waiting.subList(0, early)) {
      replica.announce(name);
    }
    if (open != null) {
      replica.startConsuming(open, 10_000);
      for (Map<String, Object> message : unsealed.get(open)) {
        replica.consume(open, message);
      }
    }
    for (String name : waiting.subList(early, waiting.size())) {
      replica.announce(name);
    }
  }

  void assertAgree(String when) {
    assertEquals(stock.docs(), ours.docs(), when);
    assertEquals(stock.visible(), ours.visible(), when);
  }

  @Override
  public void close() {
    both().forEach(Replica::close);
    ConsumingSegmentConsistencyModeListener.getInstance().reset();
  }
}
