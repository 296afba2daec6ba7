# The records of an image. Like operations.capnp, this file is only ever extended.
# docs/reference/image-format.md gives the keys that they are stored under.
@0xe8f4c6a19d2b7353;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("epochal::wire");

using Operations = import "operations.capnp";

struct ImageHeader {
  storeId @0 :Data;
  index @1 :UInt64;
  level @2 :UInt32;
  stateHash @3 :UInt64;
  frameChecksum @4 :UInt64;  # Of the frame that ends at `index`: ties the image to one history.
  runs @5 :List(ImageRun);   # From image format 2: those that its pieces lie in, ascending.
}

struct ImageRun {
  index @0 :UInt64;
  id @1 :UInt64;
  bytes @2 :UInt64;
}

struct ImageEntry {
  # One part of the state. Its key says which view, table or partition it belongs to.

  union {
    invalid @0 :Void;
    root @1 :ImageRoot;
    view @2 :ImageView;
    viewPartitions @3 :List(ImageViewPartition);
    tasks @4 :List(Operations.Task);
    table @5 :ImageTable;
    partition @6 :ImagePartition;
    segment @7 :ImageSegment;
    report @8 :ImageReport;
    cause @9 :ImageCause;
    history @10 :List(ImageTask);  # In place of `tasks`, from level 2.
    refresh @11 :ImageRefresh;
    pending @12 :List(ImagePending);
  }
}

struct ImageRoot {
  keySeed @0 :UInt64;
}

struct ImageView {
  name @0 :Text;
  ivm @1 :Bool;
  taskHistory @2 :UInt64;
  baseTables @3 :List(Text);
  excludedTables @4 :List(Text);
  syncWindow @5 :Bool;
  detail @6 :Text;  # Present in the state schemaChange.
  attributes @7 :List(Operations.Attribute);
}

struct ImageCause {
  index @0 :UInt64;
  reason @1 :Text;
}

struct ImageViewPartition {
  name @0 :Text;
  refreshEpoch @1 :UInt64;
  latestEpoch @2 :UInt64;
  cause @3 :UInt32;  # Which of the view's causes, from 1, or 0.
  sources @4 :List(Source);

  struct Source {
    table @0 :UInt32;    # Which of the view's base tables, from 0.
    partition @1 :Text;  # Absent for a table of which no partition is read.
  }
}

struct ImageTask {
  task @0 :Operations.Task;
  planned @1 :Bool;  # It was a refresh, and the next two apply.
  route @2 :Operations.Route;
  rebuiltPartitions @3 :UInt64;
}

struct ImageRefresh {
  task @0 :Text;
  route @1 :Operations.Route;
  startedAt @2 :Operations.Number;
  rebuiltPartitions @3 :UInt64;
}

struct ImagePending {
  name @0 :Text;
  captured @1 :UInt64;
  requested @2 :Bool;
}

struct ImageTable {
  name @0 :Text;
  comparisonType @1 :Operations.ComparisonType;
  snapshotMetadata @2 :Bool;
  health @3 :Health;
  failedSegment @4 :Text;
  upsert @5 :Operations.UpsertMode;
  dropOutOfOrder @6 :Bool;
  rewindable @7 :Bool;
  consistency @8 :Operations.Consistency;
  replication @9 :UInt64 = 1;
  parallel @10 :Operations.Parallel;
  metadataTtl @11 :UInt64;
  deletedKeysTtl @12 :UInt64;
  attributes @13 :List(Operations.Attribute);

  enum Health {
    healthy @0;
    failed @1;
    rebuilding @2;
  }
}

struct ImageDigest {
  # Only the buckets that are not zero.
  buckets @0 :Data;
  words @1 :List(UInt64);
  entries @2 :UInt64;
}

struct ImagePartition {
  number @0 :UInt32;
  watermark @1 :Operations.Number;  # The value's bits.
  outOfOrder @2 :UInt64;
  digest @3 :ImageDigest;
  pages @4 :List(ImagePage);        # Their bytes are values of their own.
  reverted @5 :UInt64;
  inconsistent @6 :UInt64;
  previousPages @7 :List(ImagePage);  # If the table keeps previous locations.
  sealedOffset @8 :Operations.Number;
  sealedWatermark @9 :Operations.Number;
  pieces @10 :List(ImagePiece);  # From image format 2, in place of both lists of pages.
}

struct ImagePiece {
  runIndex @0 :UInt64;
  runId @1 :UInt64;
  directoryOffset @2 :UInt64;
  directorySize @3 :UInt64;
  entries @4 :UInt64;
  bytes @5 :UInt64;
  writtenBuckets @6 :UInt32;
  buckets @7 :List(UInt64);   # A bit for each bucket whose entries count.
  floor @8 :UInt64;           # A value's bits.
  tombstoneFloor @9 :UInt64;
  segments @10 :List(UInt64);  # A bit for each id that an entry names.
}

struct ImageLedger {
  expired @0 :ImageDocs;
  remembered @1 :ImageDocs;
  rememberedTombstones @2 :ImageDocs;
  digest @3 :ImageDigest;
  rememberedDigest @4 :ImageDigest;
  hashShare @5 :UInt64;
  outgoingHashShare @6 :UInt64;
  hashGain @7 :UInt64;
  outgoingHashGain @8 :UInt64;
  validFingerprint @9 :UInt64;
}

struct ImagePage {
  prefix @0 :UInt32;
  depth @1 :UInt8;
  shift @2 :UInt8;
  groups @3 :UInt16;
  capacity @4 :UInt32;
  usedSlots @5 :UInt32;
  keys @6 :UInt32;
  liveBytes @7 :UInt32;
}

struct ImageDocs {
  blocks @0 :List(UInt32);  # Ascending. Block n holds the docs from n * 4096.
  words @1 :List(UInt64);   # 64 for each block.
}

struct ImageSegment {
  name @0 :Text;
  id @1 :UInt32;
  state @2 :State;
  sequence @3 :UInt64;
  docCount @4 :UInt32;
  keyCount @5 :UInt32;
  startOffset @6 :UInt64;
  offset @7 :UInt64;
  valid @8 :ImageDocs;
  tombstones @9 :ImageDocs;
  next @10 :Operations.Next;
  outgoing @11 :Bool;
  previousCount @12 :UInt32;
  attributes @13 :List(Operations.Attribute);
  ledger @14 :ImageLedger;  # If its partition has pieces.

  enum State {
    sealed @0;
    consuming @1;
    committing @2;
    loading @3;
  }
}

struct ImageReport {
  index @0 :UInt64;
  consumingSegment @1 :Text;
  startOffset @2 :UInt64;
  offset @3 :UInt64;
  digest @4 :ImageDigest;
  segments @5 :List(Segment);
  stable @6 :Bool = true;
  committing @7 :List(Committing);

  struct Committing {
    name @0 :Text;
    offset @1 :UInt64;
  }

  struct Segment {
    name @0 :Text;
    validDocCount @1 :UInt32;
    fingerprint @2 :UInt64;
  }
}
