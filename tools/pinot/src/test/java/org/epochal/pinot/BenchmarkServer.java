package org.epochal.pinot;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntConsumer;
import org.apache.pinot.common.utils.LLCSegmentName;
import org.apache.pinot.common.utils.helix.HelixHelper;
import org.apache.pinot.segment.local.indexsegment.mutable.MutableSegmentImpl;
import org.apache.pinot.segment.local.upsert.PartitionUpsertMetadataManager;
import org.apache.pinot.segment.local.upsert.TableUpsertMetadataManager;
import org.apache.pinot.segment.local.upsert.TableUpsertMetadataManagerFactory;
import org.apache.pinot.segment.spi.ImmutableSegment;
import org.apache.pinot.segment.spi.IndexSegment;
import org.apache.pinot.spi.config.table.UpsertConfig;
import org.apache.pinot.spi.data.readers.GenericRow;
import org.apache.pinot.spi.env.PinotConfiguration;

/** One life of a server in the {@link Benchmark}. It prints each figure on a line. */
final class BenchmarkServer {
  static final String TABLE = "bench";
  static final int KEYS = 5_000_000;
  static final int SEGMENTS = 50;

  private static final int THREADS = 2;
  private static final int UNSEALED = 200_000;
  private static final int UPDATES = 5_000_000;

  private final Replica replica;
  private final int partitions;
  private final List<ImmutableSegment> segments = new ArrayList<>();
  private final ExecutorService threads = Executors.newFixedThreadPool(THREADS);
  private TableUpsertMetadataManager manager;
  private long heapBefore;
  private long nativeBefore;

  /** Starts all of the server but the upsert manager, whose time and memory are measured alone. */
  private BenchmarkServer(Path folder, boolean epochal, int partitions) throws Exception {
    this.partitions = partitions;
    replica = replica(folder, epochal);
    UpsertConfig upsert = replica.config.getUpsertConfig();
    replica.config.setUpsertConfig(null);
    replica.start();
    replica.config.setUpsertConfig(upsert);
    for (int i = 0; i < SEGMENTS; i++) {
      segments.add(replica.open(segmentName(i)));
    }
    HelixHelper.getTableIdealState(Catalog.helix(), replica.catalog.nameWithType());
    heapBefore = liveHeap();
    nativeBefore = anonymousMemory();
  }

  public static void main(String[] args) throws Exception {
    String step = args[2];
    BenchmarkServer server =
        new BenchmarkServer(
            Path.of(args[0]), args[1].equals("epochal"), step.endsWith("2") ? 2 : 1);
    double millis = server.attach(!step.startsWith("build"));
    if (step.startsWith("build")) {
      server.afterBuild(step.equals("build"));
    } else if (step.startsWith("ingest")) {
      server.ingest(step);
    } else {
      print(step, millis);
    }
    if (step.equals("restart")) {
      server.consume(0, SEGMENTS, UNSEALED);
      server.printMemory("memoryAfterUpdates");
      Machine.run(0, List.of("sh", "-c", "kill -9 $PPID"));
    }
    System.exit(0);
  }

  static Replica replica(Path folder, boolean epochal) throws Exception {
    ObjectNode schema =
        Kind.json(
            "{'schemaName':'bench','primaryKeyColumns':['id'],'dimensionFieldSpecs':[{'name':'id','dataType':'STRING'},{'name':'shard','dataType':'INT'},{'name':'v','dataType':'LONG'}],'dateTimeFieldSpecs':[{'name':'time','dataType':'LONG','format':'1:MILLISECONDS:EPOCH','granularity':'1:MILLISECONDS'}]}");
    ObjectNode config = Kind.withEpochal(Kind.FULL.config(TABLE), epochal);
    config.withObject("/upsertConfig").putArray("comparisonColumns").add("time");
    config.withObject("/tableIndexConfig").put("nullHandlingEnabled", false);
    return new Replica(new Catalog(TABLE), folder, schema, config);
  }

  static String segmentName(int sequence) {
    return new LLCSegmentName(TABLE, 0, sequence, 0).getSegmentName();
  }

  /** A key has 16 hex digits. */
  static GenericRow fill(GenericRow row, int key, long time) {
    row.putValue("id", Long.toHexString(((key + 1) * 0x9E3779B97F4A7C15L) | Long.MIN_VALUE));
    row.putValue("shard", key % 100);
    row.putValue("v", key % 1000L);
    row.putValue("time", 1_700_000_000_000L + time);
    return row;
  }

  /**
   * Returns the milliseconds from the manager's construction until every segment has its bitmaps.
   */
  private double attach(boolean preload) throws Exception {
    long start = System.nanoTime();
    manager =
        TableUpsertMetadataManagerFactory.create(
            new PinotConfiguration(),
            replica.config,
            replica.table.getCachedTableConfigAndSchema().getRight(),
            replica.table,
            null);
    inParallel(
        SEGMENTS,
        i -> {
          // A segment has the keys of its own remainder, so this parts the keys too.
          PartitionUpsertMetadataManager partition =
              manager.getOrCreatePartitionManager(i % partitions);
          if (preload) {
            partition.preloadSegment(segments.get(i));
          } else {
            partition.addSegment(segments.get(i));
          }
        });
    double millis = (System.nanoTime() - start) / 1e6;
    assertEquals(KEYS, validDocs(segments));
    return millis;
  }

  /** Leaves Pinot's snapshots, which it takes once a row has been consumed, and stops cleanly. */
  private void afterBuild(boolean measured) throws Exception {
    if (measured) {
      print("heap", (liveHeap() - heapBefore) / (double) KEYS);
      printMemory("memory");
    }
    for (int partition = 0; partition < partitions; partition++) {
      // The row is late, so the snapshots keep every key.
      MutableSegmentImpl segment =
          replica.newConsuming(
              manager.getOrCreatePartitionManager(partition), segmentName(SEGMENTS), 10);
      segment.index(fill(new GenericRow(), partition, -1), null);
      manager.getOrCreatePartitionManager(partition).takeSnapshot();
    }
    manager.stop();
    manager.close();
  }

  private void ingest(String name) throws Exception {
    OperatingSystemMXBean system =
        (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    List<IndexSegment> all = new CopyOnWriteArrayList<>(segments);
    System.gc();
    long cpu = system.getProcessCpuTime();
    long start = System.nanoTime();
    inParallel(
        partitions,
        partition -> all.add(consume(partition, SEGMENTS + partition, UPDATES / partitions)));
    print(name + "Rate", UPDATES / ((System.nanoTime() - start) / 1e6));
    print(name + "Cpu", (system.getProcessCpuTime() - cpu) / (double) UPDATES);
    assertEquals(KEYS, validDocs(all));
  }

  /** Updates random keys of a partition, in a new consuming segment. */
  private IndexSegment consume(int partition, int sequence, int rows) {
    try {
      MutableSegmentImpl segment =
          replica.newConsuming(
              manager.getOrCreatePartitionManager(partition), segmentName(sequence), rows);
      SplittableRandom random = new SplittableRandom(partition);
      GenericRow row = new GenericRow();
      for (int i = 0; i < rows; i++) {
        segment.index(
            fill(row, random.nextInt(KEYS / partitions) * partitions + partition, i / 100), null);
      }
      return segment;
    } catch (IOException | ClassNotFoundException e) {
      throw new IllegalStateException(e);
    }
  }

  private void inParallel(int count, IntConsumer task) throws Exception {
    List<Future<?>> tasks = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int own = i;
      tasks.add(threads.submit(() -> task.accept(own)));
    }
    for (Future<?> each : tasks) {
      each.get();
    }
  }

  private static int validDocs(List<? extends IndexSegment> all) {
    return all.stream()
        .mapToInt(segment -> segment.getValidDocIds().getMutableRoaringBitmap().getCardinality())
        .sum();
  }

  /** The heap's pages were all touched at the start, so resident memory grows only outside it. */
  private void printMemory(String name) throws Exception {
    Thread.sleep(3000); // The rows reach the disk, and any checkpoint ends.
    long heap = liveHeap() - heapBefore;
    print(name, (heap + anonymousMemory() - nativeBefore) / (double) KEYS);
  }

  private static long liveHeap() {
    System.gc();
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  private static long anonymousMemory() throws IOException {
    String line =
        Files.readAllLines(Path.of("/proc/self/status")).stream()
            .filter(each -> each.startsWith("RssAnon"))
            .findAny()
            .orElseThrow();
    return 1024 * Long.parseLong(line.replaceAll("\\D", ""));
  }

  private static void print(String name, double value) {
    System.out.println("figure " + name + " " + value);
  }
}
