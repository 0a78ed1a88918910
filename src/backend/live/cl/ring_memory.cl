// Copies, fills, reads and writes. Each lane takes the units `first`, `first + stride` and so on.

typedef uint __attribute__((may_alias)) __rp_aliasing_uint;

__RP_FUNCTION global uchar* __rp_place_in(const local uint4* record, uint word) {
  const uint4 place = record[word / 4];
  return (global uchar*)(upsample(place.y, place.x) + upsample(place.w, place.z));
}

__RP_FUNCTION void __rp_put_result(ulong host, uint position, uint x, uint y, uint z) {
  __rp_store_cell(host + __RP_RESULTS_AT + position % __RP_RESULT_CELLS * __RP_CELL_BYTES,
                  (uint4)(x, y, z, position / __RP_RESULT_CELLS + 1));
}

// Up to four bytes, of any alignment.
__RP_FUNCTION uint __rp_load_word(const global uchar* from, int bytes) {
  if (bytes >= 4 && (ulong)from % 4 == 0) return *(const global __rp_aliasing_uint*)from;
  uint word = 0;
#pragma unroll 1
  for (int i = 0; i < min(bytes, 4); ++i) word |= (uint)from[i] << 8 * i;
  return word;
}

__RP_FUNCTION void __rp_store_word(global uchar* to, uint word, int bytes) {
  if (bytes >= 4 && (ulong)to % 4 == 0) {
    *(global __rp_aliasing_uint*)to = word;
    return;
  }
#pragma unroll 1
  for (int i = 0; i < min(bytes, 4); ++i) to[i] = word >> 8 * i;
}

__RP_FUNCTION void __rp_copy_bytes(global uchar* to, const global uchar* from, uint bytes, uint first, uint stride) {
  uint done = 0;
  if (((ulong)to | (ulong)from) % 16 == 0) {
    done = bytes / 16 * 16;
    for (uint i = first; i < bytes / 16; i += stride) {
      ((global __rp_aliasing_uint4*)to)[i] = ((const global __rp_aliasing_uint4*)from)[i];
    }
  }
#pragma unroll 1
  for (uint at = done + 4 * first; at < bytes; at += 4 * stride) {
    __rp_store_word(to + at, __rp_load_word(from + at, bytes - at), bytes - at);
  }
}

__RP_FUNCTION void __rp_move_memory(uint operation, const local uint4* record, ulong host, uint first, uint stride) {
  global uchar* const to = __rp_place_in(record, __RP_WORD_TO);
  const global uchar* const from = __rp_place_in(record, __RP_WORD_FROM);
  const uint4 head = record[0], sizes = record[__RP_WORD_BYTES / 4];
  const uint bytes = sizes.x;
  if (operation == __RP_DO_COPY) {
    __rp_copy_bytes(to, from, bytes, first, stride);
  } else if (operation == __RP_DO_FILL) {
    const local __rp_aliasing_uint* pattern = (const local __rp_aliasing_uint*)record + __RP_WORD_PAYLOAD;
#pragma unroll 1
    for (uint i = first; 4 * i < bytes; i += stride) __rp_store_word(to + 4 * i, pattern[i & sizes.y], bytes - 4 * i);
  } else if (operation == __RP_DO_READ) {
    const uint results = head.w + !!(head.x & __RP_TELL_TIME);
#pragma unroll 1
    for (uint i = first; 12 * i < bytes; i += stride) {
      const int left = bytes - 12 * i;
      __rp_put_result(host, results + i, __rp_load_word(from + 12 * i, left), __rp_load_word(from + 12 * i + 4, left - 4),
                      __rp_load_word(from + 12 * i + 8, left - 8));
    }
  } else if (operation == __RP_DO_WRITE) {
#pragma unroll 1
    for (uint at = 16 * first; at < bytes; at += 16 * stride) {
      const uint4 words = __rp_load_cell((ulong)from + at);
      const int left = bytes - at;
      __rp_store_word(to + at, words.x, left);
      __rp_store_word(to + at + 4, words.y, left - 4);
      __rp_store_word(to + at + 8, words.z, left - 8);
      __rp_store_word(to + at + 12, words.w, left - 12);
    }
  }
}
