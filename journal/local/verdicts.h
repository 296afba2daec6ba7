// What it means when no good frame is next in a log file: the journal's end, or damage.
// docs/reference/durability.md gives the same decisions in words.
#pragma once

namespace epochal::journal {

// Where the next log file starts, compared with the index that should come next.
enum class NextLog { kNone, kAdjoins, kLeavesGap, kOverlaps };

struct Findings {
  NextLog next_log = NextLog::kNone;
  bool acknowledged = false;      // The mark or an image shows that the next index was durable.
  bool later_log_marked = false;  // The mark names a later file as the one being written.
  bool later_frame = false;       // A frame header verifies further on in this file.
  bool second_look = false;       // This place has been read once before.
};

enum class Verdict {
  kGoOn,        // Go on with the next log file.
  kEnd,         // Whatever follows is a write that was never acknowledged.
  kLookAgain,   // A writer may have been busy with the frame.
  kLostFrames,  // kLostFrames, kLostLog and kOverlap all mean damage.
  kLostLog,
  kOverlap,
};

Verdict VerdictOn(const Findings& findings);

}  // namespace epochal::journal
