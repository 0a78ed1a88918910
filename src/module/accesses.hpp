// What a kernel reads and writes, as far as its text shows. graph/footprint.hpp applies this to a launch.
#pragma once

#include <cstdint>
#include <vector>

namespace reprise {

// One step of a formula. Integers have the width and sign that they have in the kernel.
struct Term {
  std::uint8_t operation = 0;  // See module/terms.hpp.
  std::uint8_t bits = 64;
  bool isSigned = false;
  std::int64_t value = 0;
};

// An integer that a work-item computes from its ids, the range and the scalar arguments, in postfix order.
using Formula = std::vector<Term>;

// Through one pointer parameter. An atomic operation both reads and writes, and has one of each.
struct Access {
  std::uint32_t parameter = 0;
  bool writes = false;
  std::uint32_t bytes = 0;
  Formula offset;  // In bytes. Empty if it may be anywhere in the buffer.
};

// A kernel that does the same to each element of some arrays, and nothing else but read other memory. For entry N of a
// module with prefix P, the source also defines what it does to one element:
//
//   typedef struct { T0 value_0; bool written_0; T1 value_1; bool written_1; ... } Pelements_N;
//   __RP_FUNCTION void Pelement_N(private __rp_context*, private const Parguments_N*, ulong index,
//                                 private Pelements_N*);
//
// That uses value_K in place of operand K's memory, and sets written_K where it assigns to it. It never reads the
// context, or an operand's pointer.
struct ElementWise {
  struct Operand {
    std::uint32_t parameter = 0;
    std::uint32_t bytes = 0;  // Of an element: 1, 2, 4, 8 or 16, which is also its alignment.
    bool reads = false;       // Also if it may write only a part of the element.
    bool writes = false;
    Formula start;  // Element 0's offset in bytes.
  };

  std::vector<Operand> operands;  // Empty unless the kernel is element-wise. Every parameter that it writes is one.
  Formula count;                  // Of elements.
  Formula condition;              // Not 0 in a launch that visits each element exactly once.
  // It may read one operand after it has written another, which matters if they are the same array.
  bool readsAfterWriting = false;
};

}  // namespace reprise
