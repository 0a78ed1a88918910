typedef float real;
typedef real real4 __attribute__((ext_vector_type(4)));
typedef short half_word;
typedef half_word pair __attribute__((vector_size(2 * sizeof(half_word))));
typedef int bits;
enum { LANES = 8, aligned = 2 };
typedef int wide __attribute__((ext_vector_type(LANES)));

kernel void unrecordedNames(global int* out) {
  real4 v = (real4)(1, 2, 3, 4);
  out[0] = (int)v.z;
  out[1] = __builtin_astype(1.0f + out[1], bits) >> 23;
  out[2] = sizeof(wide);
  {
    typedef uint bits;
    enum { LANES = 2 };
    typedef bits narrow __attribute__((ext_vector_type(LANES), aligned(8)));
    out[3] = ^{ return (int)sizeof(narrow); }();
    out[4] = sizeof(pair) + (__builtin_astype(-1.0f, bits) > 0);
  }
  out[5] = __builtin_astype(-1.0f, bits) < 0;
}

const int TILE = 4;
static const uint ALIGNMENT = 4 * TILE;
enum { NEXT = TILE + 1 };
typedef struct {
  int cells[TILE + 1];
} Row;
typedef int Lanes __attribute__((ext_vector_type(TILE)));

__attribute__((reqd_work_group_size(TILE, 1, 1))) kernel void constants(global int* out) {
  local int tile[TILE] __attribute__((aligned(ALIGNMENT)));
  static const int COUNT = 4;
  tile[get_local_id(0)] = get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) != 0) return;
  int squares[COUNT];
  __attribute__((opencl_unroll_hint(COUNT))) for (int i = 0; i < COUNT; ++i) squares[i] = i * i;
  out[0] = tile[TILE - 1];
  out[1] = squares[3 + out[1]];
  out[2] = NEXT;
  out[3] = sizeof(Row);
  switch (out[0] + 1) {
    case TILE:
      out[4] = 1;
  }
  const global int* address = &TILE;
  out[5] = *address;
  out[6] = sizeof(Lanes);
}

queue_t get_default_queue(void);

%:define JOIN(a, b) a %:%: b
kernel void digraphs(global int* out) <%
  int values<:2:> = <%7, JOIN(1, 2)%>;
  int first = values<:0:>;
  out??(1??) = values[1:>;
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^<% out<:0:> = first; %>);
%>

int* forward(int* from, int steps) { return from + steps; }

kernel void differences(global int* out) {
  local int shared[4];
  int own[4];
  out[0] = forward(shared, 2) - shared;
  out[1] = shared - forward(shared, 2);
  out[2] = forward(own, 3) - own;
  out[3] = &own[0] - (const int*)forward(own, 3);
  out[4] = forward(out, 5) - out;
  out[5] = forward(shared, 1) > shared && own < forward(own, 1);
  out[6] = as_int((int)(to_local(forward(shared, as_int(1))) - shared));
  out[7] = forward(own, 0) == shared;
}

#define OVERLOAD __attribute__((overloadable))
OVERLOAD int space(int* p);
OVERLOAD int space(global int* p) { return 1; }
OVERLOAD int space(local int* p) { return 2; }
OVERLOAD int space(int* p) { return 0; }
OVERLOAD int table(constant int* p) { return 10; }
OVERLOAD int table(global const int* p) { return sizeof(__func__) == 6 ? 20 : 0; }
constant int kTable[] = {1};

kernel void overloads(global int* out) {
  local int shared;
  int own;
  out[0] = space(out);
  out[1] = space(&shared);
  out[2] = space(&own);
  out[3] = space(forward(out, 0));
  out[4] = space(forward(&shared, 0));
  out[5] = table(kTable);
  out[6] = table(out);
  out[7] = 2 * (out[0] + out[1]);
}
