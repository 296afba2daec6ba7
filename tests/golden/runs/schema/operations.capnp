# The operations, as the journal stores them. This file is the compatibility contract: add to it,
# and never renumber, retype or remove. docs/guide/views.md and docs/guide/upserts.md give the
# rules.
@0xd3b1a7c25e94f681;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("epochal::wire");

annotation level @0xa1c0e5d27b3f4901 (field) :UInt8;
# The store level that an operation needs, or a member that is not at its default. 1 if absent.

annotation required @0xa1c0e5d27b3f4902 (field) :Void;
# The member must be given.

annotation freeText @0xa1c0e5d27b3f4903 (field) :Void;
# A reason, an error or the text of an attribute. Any other Text is a name.

annotation map @0xa1c0e5d27b3f4904 (field) :Void;
# A list of (name, value) entries, sorted by name, that JSON shows as an object.

annotation presence @0xa1c0e5d27b3f4905 (field) :Void;
# An empty list or text means something else than an absent one, so it is stored.

annotation min @0xa1c0e5d27b3f4906 (field) :UInt64;
# The lowest valid number. The highest is 2^31 - 1 for a UInt32 and 2^62 for a UInt64.

struct Operation {
  union {
    invalid @0 :Void;  # What zeroed bytes read as.
    upgrade @1 :Upgrade;

    createMv @2 :CreateMv;
    dropMv @3 :DropMv;
    alterPartitionStates @4 :AlterPartitionStates;
    addTask @5 :AddTask;

    createTable @6 :CreateTable;
    dropTable @7 :DropTable;
    startConsuming @8 :StartConsuming;
    addRecords @9 :AddRecords;
    addSegment @10 :AddSegment;
    replaceSegment @11 :ReplaceSegment;
    removeSegment @12 :RemoveSegment;
    takeSnapshot @13 :TakeSnapshot;
    offloadFailure @14 :OffloadFailure;

    syncPartitions @15 :SyncPartitions $level(2);
    baseChange @16 :BaseChange $level(2);
    invalidateMv @17 :InvalidateMv $level(2);
    renameBaseTable @18 :RenameBaseTable $level(2);
    alterMv @19 :AlterMv $level(2);
    beginRefresh @20 :BeginRefresh $level(2);
    beginBatch @21 :BeginBatch $level(2);
    commitBatch @22 :CommitBatch $level(2);
    finishRefresh @23 :FinishRefresh $level(2);

    alterTable @24 :AlterTable $level(3);
    stopConsuming @25 :StopConsuming $level(3);
    continueSegment @26 :ContinueSegment $level(3);
    rewind @27 :Rewind $level(3);
    sweepKeys @28 :SweepKeys $level(3);
    rebuildTable @29 :RebuildTable $level(3);
    confirmRebuild @30 :ConfirmRebuild $level(3);

    atomic @31 :Atomic $level(4);
    setAttributes @32 :SetAttributes $level(4);
    dropPartition @33 :DropPartition $level(4);
    renameMv @34 :RenameMv $level(4);
    swapMvs @35 :SwapMvs $level(4);
  }
}

# A struct whose only member is `value` stands for that value, where it may be absent.
# A List(Text) is a set of names: sorted, and without repeats.

struct Number {
  value @0 :UInt64;
}

struct Flag {
  value @0 :Bool;
}

struct Upgrade {
  level @0 :UInt64 $required;
}

struct Atomic {
  operations @0 :List(Operation) $required;
}

struct Attribute {
  name @0 :Text $required;
  value @1 :Text $freeText;
}

struct SetAttributes {
  mv @0 :Text;
  table @1 :Text;
  partition @2 :UInt32;
  segment @3 :Text;
  set @4 :List(Attribute) $map;
  remove @5 :List(Text);
}

# Materialized views.

struct CreateMv {
  mv @0 :Text $required;
  ivm @1 :Bool = true;
  taskHistory @2 :UInt64 = 100 $min(1);
  baseTables @3 :List(Text) $level(2);
  excludedTables @4 :List(Text) $level(2);
  syncWindow @5 :Bool $level(2);
}

struct DropMv {
  mv @0 :Text $required;
}

struct Epochs {
  refreshEpoch @0 :UInt64 $required;
  latestEpoch @1 :UInt64 $required;
}

struct PartitionState {
  name @0 :Text $required;
  value @1 :Epochs $required;
}

struct AlterPartitionStates {
  mv @0 :Text $required;
  partitionStates @1 :List(PartitionState) $map $presence;
  merge @2 :Bool;
}

enum TaskStatus {
  success @0;
  failed @1;
  cancelled @2;
}

struct Task {
  id @0 :Text $required;
  status @1 :TaskStatus $required;
  startedAt @2 :Number;
  finishedAt @3 :Number;
  error @4 :Text $freeText $presence;
}

struct AddTask {
  mv @0 :Text $required;
  task @1 :Task $required;
  partitionStates @2 :List(PartitionState) $map $presence;
  merge @3 :Bool;
}

struct TableSources {
  name @0 :Text $required;
  value @1 :List(Text) $required;
}

struct PartitionSources {
  name @0 :Text $required;
  value @1 :List(TableSources) $map $required;
}

struct SyncPartitions {
  mv @0 :Text $required;
  partitions @1 :List(PartitionSources) $map $required;
  merge @2 :Bool $level(4);
  drop @3 :List(Text) $level(4);
}

enum ChangeKind {
  drop @0;
  truncate @1;
  replace @2;
  recover @3;
  schema @4;
}

struct BaseChange {
  table @0 :Text $required;
  kind @1 :ChangeKind $required;
  partitions @2 :List(Text);
}

struct InvalidateMv {
  mv @0 :Text $required;
  reason @1 :Text $required $freeText;
  partitions @2 :List(Text) $presence;
}

struct RenameBaseTable {
  from @0 :Text $required;
  to @1 :Text $required;
}

struct AlterMv {
  mv @0 :Text $required;
  baseTables @1 :List(Text) $presence;
  excludedTables @2 :List(Text) $presence;
  syncWindow @3 :Flag;
}

struct RenameMv {
  mv @0 :Text $required;
  to @1 :Text $required;
}

struct SwapMvs {
  mv @0 :Text $required;
  with @1 :Text $required;
}

enum Route {
  incremental @0;
  partitions @1;
  complete @2;
}

struct BeginRefresh {
  mv @0 :Text $required;
  task @1 :Text $required;
  mode @2 :Route;
  partitions @3 :List(Text);
  streamUnusable @4 :Bool;
  startedAt @5 :Number;
}

struct BeginBatch {
  mv @0 :Text $required;
  task @1 :Text $required;
  partitions @2 :List(Text) $required;
}

struct CommitBatch {
  mv @0 :Text $required;
  task @1 :Text $required;
  partitions @2 :List(Text) $required;
}

struct FinishRefresh {
  mv @0 :Text $required;
  task @1 :Text $required;
  status @2 :TaskStatus $required;
  error @3 :Text $freeText $presence;
  finishedAt @4 :Number;
}

# Upsert tables.

enum ComparisonType {
  long @0;
  double @1;
  string @2;
}

struct Records {
  # A batch in columns. A batch of no records is left out.

  type @0 :ComparisonType;
  keyEnds @1 :List(UInt32);  # Where each record's key ends in `keys`.
  keys @2 :Data;
  values @3 :List(UInt64);   # A number's bits, or where a string ends in `strings`.
  strings @4 :Data;
  deletes @5 :Data;          # A bit per record, lowest first. Left out if none is set.
  docs @6 :List(UInt32);     # The doc that a record names, plus one, or 0. Left out if all are 0.
}

struct Numeric {
  # A comparison value that is a number.
  type @0 :ComparisonType;
  bits @1 :UInt64;
}

enum UpsertMode {
  full @0;
  partial @1;
}

enum Consistency {
  restricted @0;
  protected @1;
  unsafe @2;
}

enum Parallel {
  allowAlways @0;
  allowDuringBuildOnly @1;
  allowDuringDownloadOnly @2;
  disallowAlways @3;
}

struct SomeConsistency {
  value @0 :Consistency;
}

struct SomeParallel {
  value @0 :Parallel;
}

struct CreateTable {
  table @0 :Text $required;
  comparisonType @1 :ComparisonType;
  snapshotMetadata @2 :Bool = true;
  upsert @3 :UpsertMode $level(3);
  dropOutOfOrder @4 :Bool $level(3);
  rewindable @5 :Bool $level(3);
  consistency @6 :Consistency $level(3);
  replication @7 :UInt64 = 1 $min(1) $level(3);
  parallel @8 :SomeParallel $level(3);  # Left out at its default, which follows from the others.
  metadataTtl @9 :UInt64 $level(3);
  deletedKeysTtl @10 :UInt64 $level(3);
}

struct AlterTable {
  table @0 :Text $required;
  consistency @1 :SomeConsistency;
  replication @2 :Number $min(1);
  parallel @3 :SomeParallel;
  metadataTtl @4 :Number;
  deletedKeysTtl @5 :Number;
  snapshotMetadata @6 :Flag;
}

struct DropTable {
  table @0 :Text $required;
}

struct DropPartition {
  table @0 :Text $required;
  partition @1 :UInt32;
}

struct StartConsuming {
  table @0 :Text $required;
  partition @1 :UInt32;
  segment @2 :Text $required;
  sequence @3 :Number;
  startOffset @4 :UInt64;
  attributes @5 :List(Attribute) $map $level(4);
}

struct AddRecords {
  table @0 :Text $required;
  partition @1 :UInt32;
  segment @2 :Text $required;
  records @3 :Records $required;
  fromOffset @4 :Number;
  endOffset @5 :Number;
}

struct AddSegment {
  table @0 :Text $required;
  partition @1 :UInt32;
  segment @2 :Text $required;
  records @3 :Records $required;
  sequence @4 :Number;
  more @5 :Bool $level(3);
  endOffset @6 :Number $level(4);
  yieldsTo @7 :List(Text) $presence $level(4);
  attributes @8 :List(Attribute) $map $level(4);
}

struct ReplaceSegment {
  table @0 :Text $required;
  partition @1 :UInt32;
  segment @2 :Text $required;
  records @3 :Records $required;
  more @4 :Bool $level(3);
  endOffset @5 :Number $level(4);
  yieldsTo @6 :List(Text) $presence $level(4);
  attributes @7 :List(Attribute) $map $level(4);
}

struct ContinueSegment {
  table @0 :Text $required;
  partition @1 :UInt32;
  segment @2 :Text $required;
  records @3 :Records $required;
  more @4 :Bool;
  endOffset @5 :Number $level(4);
  yieldsTo @6 :List(Text) $presence $level(4);
}

enum Next {
  build @0;
  download @1;
}

struct StopConsuming {
  table @0 :Text $required;
  partition @1 :UInt32;
  segment @2 :Text $required;
  next @3 :Next;
  forced @4 :Bool;
}

struct RemoveSegment {
  table @0 :Text $required;
  partition @1 :UInt32;
  segment @2 :Text $required;
}

struct TakeSnapshot {
  table @0 :Text $required;
  partition @1 :UInt32;
}

struct OffloadFailure {
  table @0 :Text $required;
  partition @1 :UInt32;
  segment @2 :Text $required;
  error @3 :Text $freeText;
}

struct Rewind {
  table @0 :Text $required;
  partition @1 :UInt32;
}

struct SweepKeys {
  table @0 :Text $required;
  partition @1 :UInt32;
  watermark @2 :Numeric;
}

struct RebuildTable {
  table @0 :Text $required;
}

struct PartitionDigest {
  name @0 :Text $required;   # The partition's number, in decimal.
  value @1 :Text $required;  # The total, in 16 hex digits.
}

struct ConfirmRebuild {
  table @0 :Text $required;
  digests @1 :List(PartitionDigest) $map $presence;
  force @2 :Text $freeText $presence;
}
