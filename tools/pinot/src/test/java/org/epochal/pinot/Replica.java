package org.epochal.pinot;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.commons.io.FileUtils;
import org.apache.pinot.common.metadata.segment.SegmentZKMetadata;
import org.apache.pinot.common.metrics.ServerMetrics;
import org.apache.pinot.common.utils.LLCSegmentName;
import org.apache.pinot.segment.local.data.manager.TableDataManager;
import org.apache.pinot.segment.local.indexsegment.immutable.ImmutableSegmentLoader;
import org.apache.pinot.segment.local.indexsegment.mutable.MutableSegmentImpl;
import org.apache.pinot.segment.local.io.writer.impl.DirectMemoryManager;
import org.apache.pinot.segment.local.realtime.converter.RealtimeSegmentConverter;
import org.apache.pinot.segment.local.realtime.impl.RealtimeSegmentConfig;
import org.apache.pinot.segment.local.realtime.impl.RealtimeSegmentStatsHistory;
import org.apache.pinot.segment.local.segment.creator.TransformPipeline;
import org.apache.pinot.segment.local.segment.creator.impl.SegmentIndexCreationDriverImpl;
import org.apache.pinot.segment.local.segment.readers.GenericRowRecordReader;
import org.apache.pinot.segment.local.upsert.PartitionUpsertMetadataManager;
import org.apache.pinot.segment.local.upsert.TableUpsertMetadataManager;
import org.apache.pinot.segment.local.upsert.UpsertUtils;
import org.apache.pinot.segment.local.utils.SegmentPreloadUtils;
import org.apache.pinot.segment.spi.ImmutableSegment;
import org.apache.pinot.segment.spi.IndexSegment;
import org.apache.pinot.segment.spi.SegmentContext;
import org.apache.pinot.segment.spi.creator.SegmentGeneratorConfig;
import org.apache.pinot.segment.spi.index.metadata.SegmentMetadataImpl;
import org.apache.pinot.spi.config.table.SegmentZKPropsConfig;
import org.apache.pinot.spi.config.table.TableConfig;
import org.apache.pinot.spi.config.table.UpsertConfig.ConsistencyMode;
import org.apache.pinot.spi.data.Schema;
import org.apache.pinot.spi.data.readers.GenericRow;
import org.apache.pinot.spi.utils.JsonUtils;
import org.apache.pinot.spi.utils.ReadMode;
import org.epochal.Snapshot;
import org.roaringbitmap.buffer.MutableRoaringBitmap;

/**
 * A server's part of one table, with Pinot's own segments and table manager. The test decides each
 * step, and this makes the calls that Pinot's consumer and state model would.
 */
final class Replica implements AutoCloseable {
  final Catalog catalog;
  final Path data;
  final Map<String, IndexSegment> segments = new TreeMap<>();

  /** Also those that are gone. Another thread may read it. */
  final List<IndexSegment> everySegment = new CopyOnWriteArrayList<>();

  private final Schema schema;

  TableConfig config;
  TableDataManager table; // Null while the server is down.
  private TransformPipeline transforms;

  Replica(Catalog catalog, Path data, ObjectNode schema, ObjectNode config) throws IOException {
    this.catalog = catalog;
    this.data = data;
    this.schema = Schema.fromString(schema.toString());
    configure(config);
  }

  /** Takes effect at the next start. */
  void configure(ObjectNode json) throws IOException {
    ObjectNode copy = json.deepCopy();
    ((ObjectNode) copy.at("/ingestionConfig/streamIngestionConfig/streamConfigMaps/0"))
        .setAll(FileStream.config(data.resolve("stream")));
    config = JsonUtils.jsonNodeToObject(copy, TableConfig.class);
  }

  void start() {
    transforms = new TransformPipeline(config, schema);
    table = ServerParts.startTable(Catalog.helix(), Catalog.SERVER, data, config, schema);
  }

  TableUpsertMetadataManager tableManager() {
    return table.getTableUpsertMetadataManager();
  }

  PartitionUpsertMetadataManager manager() {
    return tableManager().getOrCreatePartitionManager(0);
  }

  Path directory() {
    return data.resolve(catalog.nameWithType());
  }

  Path store() {
    return directory().resolve("_epochal");
  }

  /**
   * The creation time is a consumed segment's sequence, or the number that ends an upload's name.
   */
  static SegmentZKMetadata metadataOf(String segment) {
    SegmentZKMetadata metadata = new SegmentZKMetadata(segment);
    LLCSegmentName consumed = LLCSegmentName.of(segment);
    metadata.setCreationTime(
        1
            + (consumed != null
                ? consumed.getSequenceNumber()
                : Long.parseLong(segment.replaceAll(".*\\D", ""))));
    return metadata;
  }

  MutableSegmentImpl newConsuming(PartitionUpsertMetadataManager manager, String name, int capacity)
      throws IOException, ClassNotFoundException {
    return new MutableSegmentImpl(
        new RealtimeSegmentConfig.Builder(config, schema)
            .setTableNameWithType(catalog.nameWithType())
            .setSegmentName(name)
            .setStreamName("stream")
            .setConsumerDir(data.toString())
            .setSchema(schema)
            .setTimeColumnName("time")
            .setCapacity(capacity)
            .setSegmentZKMetadata(metadataOf(name))
            .setMemoryManager(new DirectMemoryManager(name))
            .setStatsHistory(
                RealtimeSegmentStatsHistory.deserializeFrom(data.resolve("stats").toFile()))
            .setDefaultNullHandlingEnabled(config.getIndexingConfig().isNullHandlingEnabled())
            .setPartitionUpsertMetadataManager(manager)
            .build(),
        ServerMetrics.get());
  }

  void startConsuming(String name, int capacity) throws Exception {
    PartitionUpsertMetadataManager manager = manager();
    MutableSegmentImpl segment = newConsuming(manager, name, capacity);
    everySegment.add(segment);
    manager.trackSegmentForUpsertView(segment);
    segments.put(name, segment);
    if (manager.getContext().getMetadataTTL() > 0) {
      manager.takeSnapshot();
      manager.removeExpiredPrimaryKeys();
    } else {
      manager.removeExpiredPrimaryKeys();
      manager.takeSnapshot();
    }
  }

  void consume(String name, Map<String, Object> message) throws Exception {
    ((MutableSegmentImpl) segments.get(name)).index(decode(message), null);
  }

  GenericRow decode(Map<String, Object> message) throws Exception {
    return transforms.processRow(rowOf(message)).getTransformedRows().get(0);
  }

  static GenericRow rowOf(Map<String, Object> message) {
    GenericRow row = new GenericRow();
    row.putValues(message);
    return row;
  }

  /** Builds the sealed copy of a consumed segment into a folder, as a commit does. */
  void seal(String name, Path folder) throws Exception {
    new RealtimeSegmentConverter(
            (MutableSegmentImpl) segments.get(name),
            new SegmentZKPropsConfig(),
            folder.toString(),
            schema,
            catalog.nameWithType(),
            config,
            name,
            true)
        .build(null, null);
  }

  /** Builds a segment of the given rows into a folder. */
  void build(String name, List<GenericRow> rows, Path folder) throws Exception {
    SegmentGeneratorConfig settings = new SegmentGeneratorConfig(config, schema);
    settings.setOutDir(folder.toString());
    settings.setSegmentName(name);
    SegmentIndexCreationDriverImpl driver = new SegmentIndexCreationDriverImpl();
    driver.init(settings, new GenericRowRecordReader(rows));
    driver.build();
  }

  List<GenericRow> rows(String name, Iterable<Integer> docs) {
    List<GenericRow> rows = new ArrayList<>();
    docs.forEach(doc -> rows.add(segments.get(name).getRecord(doc, new GenericRow())));
    return rows;
  }

  /** Puts a copy from a folder among the server's files, as a download does. */
  void download(String name, Path folder) throws IOException {
    FileUtils.deleteDirectory(directory().resolve(name).toFile());
    FileUtils.copyDirectory(folder.resolve(name).toFile(), directory().resolve(name).toFile());
  }

  ImmutableSegment open(String name) throws Exception {
    ImmutableSegment segment =
        ImmutableSegmentLoader.load(directory().resolve(name).toFile(), ReadMode.mmap);
    ((SegmentMetadataImpl) segment.getSegmentMetadata())
        .setZkCreationTime(metadataOf(name).getCreationTime());
    return segment;
  }

  /** Adds the copy that is among the server's files, or replaces the one of its name with it. */
  void announce(String name) throws Exception {
    announce(open(name));
  }

  void announce(ImmutableSegment segment) {
    PartitionUpsertMetadataManager manager = manager();
    everySegment.add(segment);
    IndexSegment old = segments.put(segment.getSegmentName(), segment);
    manager.trackSegmentForUpsertView(segment);
    if (old == null) {
      manager.addSegment(segment);
    } else {
      manager.replaceSegment(segment, old);
      manager.trackSegmentForUpsertView(segment);
      discard(old);
    }
  }

  /** Announces a segment at a start, from its snapshot if the table preloads and it has one. */
  boolean preload(String name) throws Exception {
    if (!tableManager().getContext().isPreloadEnabled()
        || !SegmentPreloadUtils.hasValidDocIdsSnapshot(table, config, name, null)) {
      return false;
    }
    ImmutableSegment segment = open(name);
    manager().preloadSegment(segment);
    manager().trackSegmentForUpsertView(segment);
    segments.put(name, segment);
    return true;
  }

  void remove(String name) {
    discard(segments.remove(name));
  }

  private static void discard(IndexSegment segment) {
    segment.offload();
    segment.destroy();
  }

  /** Returns each segment's valid and queryable docs, and those that a query is given. */
  Map<String, String> docs() {
    boolean view = tableManager().getContext().getConsistencyMode() != ConsistencyMode.NONE;
    List<IndexSegment> all = new ArrayList<>(segments.values());
    if (view) {
      tableManager().lockForSegmentContexts();
    }
    List<SegmentContext> contexts =
        table.getSegmentContexts(all, Map.of("upsertViewFreshnessMs", "0"));
    if (view) {
      tableManager().unlockForSegmentContexts();
    }
    Map<String, String> docs = new TreeMap<>();
    for (SegmentContext context : contexts) {
      IndexSegment segment = context.getIndexSegment();
      if (segment.getSegmentMetadata().getTotalDocs() > 0) {
        docs.put(
            segment.getSegmentName(),
            "valid "
                + (segment.getValidDocIds() == null
                    ? "all"
                    : segment.getValidDocIds().getMutableRoaringBitmap())
                + " queryable "
                + UpsertUtils.getQueryableDocIdsSnapshotFromSegment(segment)
                + " queried "
                + context.getQueryableDocIdsSnapshot());
      }
    }
    return docs;
  }

  /** Returns what a query reads, as "key=n" in order. */
  List<String> visible() {
    List<String> found = new ArrayList<>();
    segments.forEach(
        (name, segment) -> {
          MutableRoaringBitmap docs = UpsertUtils.getQueryableDocIdsSnapshotFromSegment(segment);
          for (int doc = 0; doc < segment.getSegmentMetadata().getTotalDocs(); doc++) {
            if (docs == null || docs.contains(doc)) {
              found.add(segment.getValue(doc, "id") + "=" + segment.getValue(doc, "n"));
            }
          }
        });
    Collections.sort(found);
    return found;
  }

  /** Returns the index that the store has on disk, which a crash now would keep at least. */
  long durableIndex() {
    try (Snapshot snapshot = Snapshot.open(store())) {
      return snapshot.index();
    }
  }

  /** Stops the server, and leaves its store as a crash at this index would. */
  void crashAt(long index) throws IOException {
    close();
    Path cut = data.resolve("cut");
    if (index > 0) {
      Machine.epochal(0, "repair", store(), "--to", cut, "--at", index);
    }
    FileUtils.deleteDirectory(store().toFile());
    if (index > 0) {
      Files.move(cut, store());
    }
  }

  /** Stops the server in Pinot's order, which removes every segment from a stopped manager. */
  @Override
  public void close() {
    if (table != null) {
      tableManager().stop();
      segments.values().forEach(Replica::discard);
      segments.clear();
      table.shutDown();
      table = null;
    }
  }
}
