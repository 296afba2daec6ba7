package org.epochal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.roaringbitmap.RoaringBitmap;

class TablesTest extends WithStore {
  private static final CommitOptions ALL = new CommitOptions().outcomes().changes();

  @Test
  void aBatchAnswersEachRecordAndSurvivesARestart() {
    startTable(new CreateTable("t").dropOutOfOrder(true));
    Records batch = new Records().add("a", 5).add("a", 7).add("a", 6).add("b", 1).delete();
    RecordsAdded added = store.commit(new AddRecords("t", "s0", batch).endOffset(40), ALL);

    assertEquals(3, added.index());
    assertEquals(1, added.outOfOrder());
    assertEquals(
        "[doc 0 won, doc 1 won against doc 0 of s0, at 5, dropped, doc 2 won]",
        added.outcomes().toString());
    assertEquals(RoaringBitmap.bitmapOf(1, 2), added.changes().get(0).added());
    assertEquals(RoaringBitmap.bitmapOf(2), added.changes().get(0).tombstones());

    String hash = store.stateHash();
    store.close();
    store = Store.open(path);
    assertEquals(hash, store.stateHash());
    assertEquals(RoaringBitmap.bitmapOf(1, 2), store.validDocs("t", 0, "s0"));
    assertEquals(RoaringBitmap.bitmapOf(1), store.queryableDocs("t", 0, "s0"));
    assertEquals(OptionalLong.of(40), store.resumeOffset("t", 0));
    assertTrue(store.findKey("t", 0, "b").orElseThrow().deleted());
    assertEquals(Optional.empty(), store.findKey("t", 0, "c"));
  }

  @Test
  void aReplacementInPartsRevertsWhatItLacks() {
    store.commit(new CreateTable("t").upsert(UpsertMode.PARTIAL).metadataTtl(9));
    store.commit(new AddSegment("t", "old", new Records().add("a", 1).doc(4)));
    store.commit(new StartConsuming("t", "s0").startOffset(10));
    store.commit(new AddRecords("t", "s0", new Records().add("b", 2).add("a", 3)));
    assertEquals(RoaringBitmap.bitmapOf(4), store.docsToReload("t", 0, "old"));

    KeysReleased part =
        store.commit(new ReplaceSegment("t", "s0", new Records().add("b", 2)).more(true), ALL);
    assertTrue(part.outcomes().get(0).displaced().outgoing());
    SegmentInfo loading = store.partition("t", 0).segments().get("s0");
    assertEquals(SegmentInfo.State.LOADING, loading.state());
    assertEquals(OptionalLong.of(12), loading.replaces().orElseThrow().offset());

    KeysReleased end = store.commit(new ContinueSegment("t", "s0", new Records()), ALL);
    assertEquals(List.of(0L, 1L), List.of(end.removed(), end.reverted()));
    assertEquals(
        Set.of("old +{4} -{}", "s0 outgoing +{} -{1}"),
        end.changes().stream()
            .map(
                c ->
                    c.segment()
                        + (c.outgoing() ? " outgoing +" : " +")
                        + c.added()
                        + " -"
                        + c.removed())
            .collect(Collectors.toSet()));

    TableInfo table = store.table("t");
    assertEquals(UpsertMode.PARTIAL, table.upsert());
    assertEquals(9, table.metadataTtl());
    assertEquals(OptionalLong.of(12), table.partitions().get(0).sealedOffset());
    assertEquals(2, store.commit(new SweepKeys("t").watermark(Long.MAX_VALUE)).removed());
    assertEquals(
        Long.MAX_VALUE, store.partition("t", 0).watermark().orElseThrow().longValueExact());
  }

  @Test
  void anAtomicCarriesSeveralBatches() {
    store.commit(new CreateTable("t").comparisonType(ComparisonType.DOUBLE));
    byte[] binary = {0, -1, -128};
    AddSegment small = new AddSegment("t", "a", new Records().add(binary, 2.0).delete().doc(3));
    AddSegment large = new AddSegment("t", "b", new Records().add(binary, 1e300).add("k", -0.5));
    TakeSnapshot report = new TakeSnapshot("t");
    AllCommitted all = store.commit(new Atomic(List.of(small, report, large)), ALL);

    assertEquals(2, all.resultOf(large).index());
    assertEquals("[doc 3 won]", all.resultOf(small).outcomes().toString());
    assertEquals(
        "[doc 0 won against doc 3 of a, deleted at 2.0, doc 1 won]",
        all.resultOf(large).outcomes().toString());
    assertEquals(2, all.resultOf(large).changes().size());
    assertEquals(Optional.of("0000000000000000"), all.resultOf(report).digest());
    assertEquals(1e300, store.findKey("t", 0, binary).orElseThrow().value());
  }

  @Test
  void oneBatchMayStandTwiceInAnAtomic() {
    startTable(new CreateTable("t"));
    AddRecords batch = new AddRecords("t", "s0", new Records().add("a", 1));
    store.commit(new Atomic(List.of(batch, batch)));
    assertEquals(1, store.findKey("t", 0, "a").orElseThrow().doc());
  }

  @Test
  void anyTextComesBackAsItWent() {
    String text = "\"\\\n\u00e9\u2028\ud83d\ude00";
    String name = "\"s\u00e9\ud83d\ude00";
    store.commit(new CreateTable("t").comparisonType(ComparisonType.STRING));
    store.commit(
        new AddSegment("t", name, new Records().add(text, text + '\0'))
            .attributes(Map.of("k", text)));
    Location row = store.findKey("t", 0, text).orElseThrow();
    assertEquals(List.of(name, text + '\0'), List.of(row.segment(), row.value()));
    assertEquals(Map.of("k", text), store.partition("t", 0).segments().get(name).attributes());
  }

  @Test
  void errorsCarryTheirKindAndReason() {
    startTable(new CreateTable("t"));
    assertFails(ErrorCode.EXISTS, () -> store.commit(new CreateTable("t")));
    assertFails(
        ErrorCode.STALE, () -> store.commit(new DropTable("t"), new CommitOptions().ifIndex(1)));
    assertFails(ErrorCode.INVALID, () -> store.commit(new CreateTable("\ud83d")));
    assertFails(ErrorCode.INVALID, () -> store.commit(new StartConsuming("t", "s").partition(-1)));
    assertFails(ErrorCode.INVALID, () -> new SweepKeys("t").watermark(Double.NaN));
    assertFails(
        ErrorCode.INVALID,
        () -> store.commit(new AddRecords("t", "s0", new Records().add("a", "text"))));
    assertFails(ErrorCode.LIMIT, () -> new Records().add(new byte[65537], 1));
    assertEquals(
        "table",
        assertThrows(NullPointerException.class, () -> new CreateTable(null)).getMessage());
    EpochalException unknown = assertFails(ErrorCode.NOT_FOUND, () -> store.table("tt"));
    assertTrue(unknown.getMessage().contains("\"tt\""), unknown.getMessage());
    assertEquals(Reason.NONE, unknown.reason());
    assertEquals(Reason.LOCKED, assertFails(ErrorCode.IO, () -> Store.open(path)).reason());
    assertEquals(2, store.index());
  }

  @Test
  void aSnapshotListsEveryKeyAndOutlivesItsStore() {
    startTable(new CreateTable("t"));
    Records batch = new Records();
    Map<String, Object> expected = new HashMap<>();
    for (long i = 0; i < 2500; i++) {
      batch.add("key " + i, i);
      expected.put("key " + i, i);
    }
    store.commit(new AddRecords("t", "s0", batch));
    try (Snapshot snapshot = store.snapshot()) {
      store.commit(new DropTable("t"));
      store.close();
      Map<String, Object> found = new HashMap<>();
      snapshot.forEachKey("t", 0, (key, row) -> found.put(new String(key, UTF_8), row.value()));
      assertEquals(expected, found);
    }
    try (Snapshot past = Snapshot.open(path, 3);
        Snapshot now = Snapshot.open(path)) {
      assertEquals(List.of("t"), past.tables());
      assertEquals(List.of(), now.tables());
    }
  }

  @Test
  void aQueryKeepsItsDocsAndDelaysTheirDeletion() throws Exception {
    store.commit(new CreateTable("t"));
    store.commit(new AddSegment("t", "s0", new Records().add("a", 1).add("b", 1).delete()));
    CompletableFuture<Void> deletable;
    try (Query query = store.admitQuery(List.of("t"), LONG_ENOUGH)) {
      deletable = store.whenUnreferenced("t", store.commit(new RemoveSegment("t", "s0")).index());
      Query.Segment segment = query.segments("t").get(0);
      assertEquals("s0", segment.name());
      assertEquals(RoaringBitmap.bitmapOf(0), segment.queryableDocs());
      assertFalse(deletable.isDone());
    }
    deletable.get();
  }

  @Test
  void aPermitIsExclusiveAndAFailedOffloadShutsTheTable() {
    store.commit(new CreateTable("t"));
    Hold unpublished = store.holdQueries(List.of("t"));
    assertFails(ErrorCode.TIMEOUT, () -> store.admitQuery(List.of("t"), Duration.ZERO));
    unpublished.close();
    try (Permit permit = store.admitConsumer("t", 0, Duration.ofSeconds(Long.MAX_VALUE))) {
      assertFails(ErrorCode.TIMEOUT, () -> store.admitConsumer("t", 0, Duration.ZERO));
      permit.offloadFailed("s0", "no disk");
    }
    assertFails(ErrorCode.TABLE_FAILED, () -> store.admitConsumer("t", 0, LONG_ENOUGH));
    assertEquals(TableInfo.Health.FAILED, store.table("t").health());
    assertEquals(Optional.of("s0"), store.table("t").failedSegment());
  }
}
