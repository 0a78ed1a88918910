// The executor's state in device memory. The host includes this file too, so it is both OpenCL C and C++.
//
//   entry    A kernel or an enqueued block, compiled as a function. A leaf never enqueues; a parent may.
//   record   One launch: its entry, ND-range, arguments and dependences.
//   command  A record that the host wrote. Commands follow the control block, and run in order.
//   arena    The pool of slots for the records that kernels write, and the lists of those slots.
//   step     A unit of scheduling, which one work-item, the planner, chooses. Barriers separate steps.
//   wave     A step that runs as a driver launch of its own.
//   lane     A work-item of the executor's own kernel.
// NOLINTBEGIN: written as C, with names that no user program may have.

// A record's kind is its entry, its dimensions and these flags.
enum {
  __RP_ENTRY_MASK = 0xffff,
  __RP_DIMENSIONS_SHIFT = 16,
  __RP_SHAPED = 1 << 18,   // Not a plain 1D range: the extent is filled in.
  __RP_IN_LINE = 1 << 19,  // A leaf that the executor's own work-groups can run.
  __RP_WAITS = 1 << 20,    // Has blockers besides its admission.
  __RP_AWAITS_PARENT = 1 << 21,
  __RP_HAS_EVENT = 1 << 22,
  __RP_PARENT = 1 << 23,       // May have children.
  __RP_TAIL_LAUNCH = 1 << 24,  // The launch has ended, and the record now describes its first child.
  __RP_USER_EVENT = 1 << 25,
  __RP_UNUSED = 1 << 26,  // Claimed and not needed.
  __RP_CANCELLED = 1 << 27,
  __RP_FOLLOWS = 1 << 28,  // Waits only for the record whose successor it is.
  __RP_FREE = 1 << 29,
  __RP_SMALL = 1 << 30,  // A plain range of a light entry, with no more work-items than the executor has lanes.
};

// What a launch needs first, in one load.
typedef struct {
  uint kind;
  uint items;      // In all dimensions, saturated.
  uint group;      // Work-items in a full group, and above bit 16 the local memory in units of 128 bytes.
  uint successor;  // A record that waits for this one.
} __attribute__((aligned(16))) __rp_head;

typedef struct {
  uint items[3];
  uint group[3];
  ulong offset[3];
} __rp_extent;

typedef struct {
  uint blockers;  // How many events it still waits for, plus one until a RESOLVE step has admitted it.
  uint waiters;   // A list of links, besides the successor.
  uint scope;     // The nearest ancestor with an event. Others need not outlive their children.
  uint parent;
} __attribute__((aligned(16))) __rp_dependences;

typedef struct {
  uint open;  // Unfinished records: itself, and those that have it as their scope.
  uint references;
  uint serial;  // The generation in its handles; 0 once it is reclaimed.
  uint status;
} __attribute__((aligned(16))) __rp_event_state;

// The arguments follow it. A command starts at its extent, or at its head if it is not shaped.
typedef struct {
  __rp_event_state event;
  uint links[2];    // Its places in two lists of waiters.
  uint unfinished;  // Only some slices of the launch have run.
  uint depth;       // This and the next two are kept only for reports and traces.
  uint id;
  uint parentId;
  uint spare[2];
  __rp_extent extent;
  __rp_head head;
  __rp_dependences deps;
} __rp_record;

// Precedes the record if events are profiled or launches are traced.
typedef struct {
  ulong started;
  ulong ended;
  ulong completed;
  ulong capture;  // The address that waits for these times.
} __rp_times;

typedef struct {
  uint entry, id, parentId, depth;
  ulong started, ended;
} __rp_trace_row;

// Follows the trace's rows. The printf calls that are kept follow it, each an __rp_print and its values.
typedef struct {
  uint calls;    // That the driver has been given.
  uint kept;     // Bytes. A call that starts below __RP_PRINT_BYTES is whole.
  uint printed;  // Of those.
} __rp_prints;

typedef struct {
  uint site, bytes;
} __rp_print;

enum { __RP_PRINT_BYTES = 32 << 20, __RP_LARGEST_PRINT = 8192 };

// The ready lists. Leaves never enqueue, so they only free memory. A launch that needs no barrier is counted in
// work-items, which pack freely; any other in work-groups.
enum { __RP_LEAF_ITEMS, __RP_LEAF_GROUPS, __RP_PARENT_ITEMS, __RP_PARENT_GROUPS, __RP_LISTS };

// A cell of a ready list has a slot in its low bits, and in its high bits the sum of the units (work-items or
// work-groups) of all cells before it. A list's `top` has its length in the low bits, and its total in the high bits.
enum { __RP_SLOT_BITS = 24, __RP_SLOT_MASK = (1 << __RP_SLOT_BITS) - 1 };

// A key says which work-groups can share a driver launch: an entry in bits 0 to 15, a group size from bit 16, and this.
enum { __RP_ISOLATED_KEY = 1 << 30 };

enum {
  __RP_NO_FAULT,
  __RP_NO_QUEUE,
  __RP_BAD_RANGE,
  __RP_BAD_WAIT_LIST,
  __RP_BAD_LOCAL_SIZE,
  __RP_EXHAUSTED,
  __RP_FAILED_WAIT,  // From here on, a fault's place is an entry and not a site.
  __RP_STUCK,
  __RP_TOO_MANY_ITEMS,
  __RP_BUFFER_MOVED,
  __RP_FAULT_BITS = 4,
};

// What work-items change during a step.
typedef struct {
  ulong top[__RP_LISTS];
  uint leastKey[2];  // Of each list of groups; a key is what one driver launch can serve.
  uint mostLocal[2];
  uint largestGroup[2];
  uint needsWave;  // A ready leaf needs a driver launch.
  uint nextKey;
  uint taken;  // Positions in the ring of free slots; past its end they stand for fresh slots.
  uint freed;
  uint ended;  // The length of the log of ended records.
  uint held;   // Children kept back until the last slice of their parent.
  uint rescan;
  uint fault;  // The first one: its code in the low __RP_FAULT_BITS, and its place in the rest.
  uint exhausted;
  uint gaveUp;   // A work-item retried for too long.
  uint chained;  // The launches that a chain has run. During the step, the most that it may run.
  uint cursor;   // The next command.
  uint stopped;
  uint fatal;    // A fault that ends the run at once.
  uint stuck;    // The lowest slot that waits for ever.
  float sample;  // Nanoseconds for each work-item of the step.
  uint deepest;
  uint launched;
  uint traced;
  uint leakedEvents;
} __attribute__((aligned(16))) __rp_counters;

enum {
  __RP_START,
  __RP_PREPARE,
  __RP_RUN,
  __RP_CHAIN,
  __RP_COMMANDS,
  __RP_SEQUENCE,
  __RP_RESOLVE,
  __RP_FIND_DEADLOCK,
  __RP_PAUSE,
  __RP_FINISH
};
// Who takes a step: the planner's group, the resident grid, or a driver launch of the executor or of one entry.
enum { __RP_ALONE, __RP_GRID, __RP_WAVE, __RP_OWN_WAVE };

// What the planner has decided; constant during the step.
typedef struct {
  ulong from, to;  // RUN: the units. RESOLVE: the positions of new records.
  ulong now;       // Nanoseconds since the run began.
  uint action;
  uint place;
  uint members;  // How many work-groups take part.
  uint list;
  uint first, last;  // RUN: cells. CHAIN, COMMANDS: the first record, the most launches. RESOLVE: ended, held.
  uint firstEnded;
  uint endedBase;
  uint key;
  uint localBytes;
  uint entry;  // Whose cost the step measures.
  uint ringEnd;
  uint fresh;  // The first slot that has never been used.
  uint flags;
  uint barriers;  // Arrivals at the grid barrier so far.
  uint heldSide;
  uint slot;  // This and the rest: the part of one launch that a wave of work-items covers.
  uint firstColumn, columns, rows, layers;
} __attribute__((aligned(16))) __rp_step;

enum {
  __RP_SLICING = 1,             // Some parent has run only in part.
  __RP_LOW_ON_SLOTS = 2,        // More than half are in use.
  __RP_ONLY_ITEM = 4,           // The step runs a single work-item.
  __RP_OUT_OF_SLOTS = 8,        // Every later enqueue fails.
  __RP_GAVE_UP = 16,            // Failed enqueues report success, so that retry loops end.
  __RP_DELEGATED = 32,          // The planner's own group takes no part.
  __RP_COUNTS_ITERATIONS = 64,  // The loop's edge writes arguments, so none may be read early after it.
};

// The launch whose turn it is in a SEQUENCE step.
typedef struct {
  __rp_head head;
  uint slot;  // 0 at the end.
  uint takenBefore;
  ulong began, sequenceBegan;  // In ticks.
} __rp_sequence;

// The planner's memory.
typedef struct {
  ulong remaining;  // Commands still to run.
  ulong pauseAt;
  ulong addresses;      // The sum of the buffers' addresses, which records hold from one driver launch to the next.
  ulong parentItems;    // Run in this round.
  uint phase;           // The next list of this round.
  uint admitted;        // The position up to which new records are admitted.
  uint recordsPerItem;  // Records expected of one work-item.
  uint segment;         // Launches in the next step of a chain.
  uint busy;            // A command is running in the arena.
  uint peak;
  uint steps, gridSteps;
  uint leafSliced;
  uint ticket;
  uint arrivals;
  uint joined, groups;
  uint commandCount;  // For PREPARE: the table of launches, then of buffer fields.
  uint bufferFieldCount;
  uint commandTable;
  uint drainRequest;  // The slot of a producer that waits for room.
  __rp_sequence sequence;
} __attribute__((aligned(16))) __rp_plan;

// The arguments of a loop's back edge. The counters' offsets follow, with bit 0 set for one of 64 bits.
typedef struct {
  ulong flagBuffer;  // 0 if no flag ends the loop.
  ulong flagOffset;
  ulong iteration;
  uint increment;
  uint counters;
} __rp_edge;

typedef struct {
  __rp_counters counters;
  __rp_step step;
  __rp_plan plan;
} __rp_schedule;

// Each word that work-groups poll has a cache line of its own.
typedef struct {
  uint joined, left, joinLine[30];
  uint ticket, ticketLine[31];
  uint arrived, arrivedLine[31];
  uint barrier, barrierLine[31];
} __rp_grid;

// The start of the control buffer. An __rp_entry_state for each entry follows, then the commands.
typedef struct {
  __rp_grid grid;
  __rp_schedule schedule;
} __rp_control;

typedef struct {
  float cost;  // Nanoseconds that one work-group takes for each work-item.
  uint launches;
  ushort subGroups[2];  // The driver's sub-group size in a work-group of one work-item, and in the largest.
} __rp_entry_state;

// The facts that the device needs about an entry.
enum {
  __RP_COOPERATIVE = 1,
  __RP_ISOLATED = 2,
  __RP_USES_GROUPS = 4,
  __RP_USES_RUNTIME = 8,
  __RP_LOOPS = 16,
  __RP_LIGHT = 32,  // A leaf that runs in less time than reading its record takes.
  __RP_ENQUEUES_IN_LOOP = 64,
  __RP_VECTORISES = 128,  // The driver vectorises it in a kernel of its own, and not in the executor's loops.
};

// A kernel of the executor returns to the host after so long.
enum { __RP_SLICE_NANOSECONDS = 20000000 };

// The device may read this far beyond a record.
enum { __RP_LOOK_AHEAD_BYTES = 2048 };

enum { __RP_AUTO_MODE, __RP_WAVES_MODE, __RP_RESIDENT_MODE, __RP_SINGLE_MODE };
// NOLINTEND
