// What the host shares with the live kernel. It is OpenCL C and C++ at once.
//
// Whatever crosses the bus is made of cells: three words, then a tag that says on which lap of its ring the cell was
// written. A reader that sees the tag has the words too, so one read both polls and fetches, and no fence is needed.

enum {
  __RP_CELL_BYTES = 16,
  __RP_CELL_WORDS = 3,
  __RP_LINE_WORDS = 12,  // A record is whole cache lines.

  // The host's memory: a status cell, a ring of records, a ring of results, and plain bytes for large writes.
  __RP_RECORD_CELLS = 1 << 15,
  __RP_RESULT_CELLS = 1 << 16,
  __RP_INPUT_BYTES = 1 << 20,
  __RP_RECORDS_AT = 4096,
  __RP_RESULTS_AT = __RP_RECORDS_AT + __RP_RECORD_CELLS * __RP_CELL_BYTES,
  __RP_INPUT_AT = __RP_RESULTS_AT + __RP_RESULT_CELLS * __RP_CELL_BYTES,
  __RP_RING_BYTES = __RP_INPUT_AT + __RP_INPUT_BYTES,

  // Below the lap, a record's tag has a bit for each word that stands for half of a bound buffer's address.
  __RP_LAP_SHIFT = 3,

  // How many cells the kernel reads in one poll, and after a poll that found them all written.
  __RP_POLLED_CELLS = 64,
  __RP_BATCH_CELLS = 256,
};

// A record's first word: an entry or one of these, then the flags.
enum {
  __RP_DO_COPY = 0x7f00,
  __RP_DO_FILL,
  __RP_DO_READ,
  __RP_DO_WRITE,
  __RP_DO_STOP,
  __RP_OPERATION_MASK = 0x7fff,
  __RP_IS_BESIDE = 1 << 15,  // It depends on no record since the last one without this flag. They are a company.
  __RP_IS_ROW = 1 << 16,     // A launch of one dimension, with no offset.
  __RP_TELL_END = 1 << 17,   // The host is told as soon as it has ended, and not only after its batch.
  __RP_TELL_TIME = 1 << 18,  // Its first result cell gets its duration.
  __RP_DELAY_SHIFT = 19,     // Above it: if the record ends a batch, how many ticks the next poll is put off.
};

// Where the rest is, in words. Every lane reads a record, so the host computes all that it can.
enum {
  __RP_WORD_SIZES = 1,  // Its length in words; above bit 16, how many of the kernel's work-groups share it.
  __RP_LENGTH_MASK = 0x7fff,
  __RP_HAS_COMPANY = 1 << 15,  // The kernel sets it there, in the first record of a company.
  __RP_WORD_NUMBER = 2,        // Records are numbered from 1.
  __RP_WORD_RESULT = 3,        // The position of its first result cell. If it is beside others, its first work-group.
  // A launch is shared out in units: work-groups if it has barriers or local memory, or else work-items.
  __RP_WORD_UNITS = 4,
  __RP_WORD_UNITS_AT_ONCE = 5,  // In each of the kernel's work-groups.
  __RP_WORD_ROW_DIVISOR = 6,    // A multiplier that divides by the units in a row,
  __RP_WORD_SHIFTS = 7,         // and a byte each for its shift, the column's shift and that from a lane to its team.
  __RP_WORD_ITEMS = 8,
  __RP_WORD_COLUMN_DIVISOR = 11,
  __RP_WORD_GROUP = 12,
  __RP_WORD_LOCAL_BYTES = 15,
  __RP_WORD_OFFSET = 16,
  __RP_WORD_DIMENSIONS = 19,
  // The others. A place is an address and an offset, of two words each.
  __RP_WORD_TO = 4,
  __RP_WORD_FROM = 8,
  __RP_WORD_BYTES = 12,
  __RP_WORD_PATTERN_MASK = 13,
  __RP_WORD_FIRST_SPARED = 4,  // A stop ends only the kernel's launches that have a lower number.
  // A launch's argument struct, or a fill's pattern.
  __RP_WORD_PAYLOAD = 20,
};

// In the device's memory, in words. It lasts from one launch of the kernel to the next.
enum {
  __RP_STATE_CURSOR = 0,  // In the ring of records.
  __RP_STATE_DONE = 1,    // Records so far.
  __RP_STATE_BATCHES = 2,
  __RP_STATE_JOINED = 64,
  __RP_STATE_ARRIVALS = 128,
  __RP_STATE_ANNOUNCEMENT = 192,  // A cell, which tells the other work-groups of a batch,
  __RP_STATE_BATCH = 256,         // and that batch's cells.
  __RP_STATE_WORDS = __RP_STATE_BATCH + 4 * __RP_BATCH_CELLS,
};
