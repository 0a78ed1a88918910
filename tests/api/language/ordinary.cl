// The habits of real OpenCL C 1.2 programs. Lowered or not, it must compute the same.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
#define WIDTH 4
#define JOIN(a, b) a##b
#define PASTE(a, b) JOIN(a, b)

typedef float real;
typedef PASTE(float, WIDTH) realV;
typedef float pair __attribute__((ext_vector_type(2)));
typedef __global const real* restrict input;
enum { kGroup = 8, kUnroll = 2 };
#pragma pack(push, 1)
typedef struct Tight { char c; int i; } Tight;
#pragma pack(pop)
struct Node;
struct Node { real value; int links[2]; } __attribute__((aligned(kGroup * 2)));
typedef union { float f; uint u; } Bits;
_Static_assert(sizeof(Bits) == 4, "one word");

__constant real kWeights[2][3] = {{0.5f, 0.25f, 0.125f}, [1] = {[kUnroll] = M_PI_F}};
static __constant struct { int first, second; } kPair = {3, 4};

static inline real later(real x);
__attribute__((noinline)) real mix3(real a, real b, real c) { return a * b + c; }
size_t __attribute__((const)) item(void) { return get_global_id(0); }
__attribute__((pure)) real at(input from, int i) { return from[i]; }
__attribute__((overloadable)) int kind(int x) { return 1; }
__attribute__((overloadable)) int kind(realV x) { return 2; }
inline void accumulate(__private real* sum, __local const volatile real* cells, __constant real* factors) {
#pragma unroll WIDTH / kUnroll
  for (int i = 0; i < kGroup; ++i) *sum += cells[i] * factors[i % 2];
}
real unused(real x) { return x; }

__kernel __attribute__((reqd_work_group_size(kGroup, 1, 1))) __attribute__((vec_type_hint(realV)))
void everything(input in, __global uint* restrict out, __constant real* factors, const struct Node node,
                __local real* scratch) {
  __local real cells[kGroup], total;
  __local struct Node nodes[2] __attribute__((aligned(32)));
  const float third = 1.0f / 3;
  __constant real kThirds[] = {third, 2 * third};
  __constant uchar kOrder[] = {3, 1, 0, 2};
  const int id = get_local_id(0);
  __global uint* row = out + item() * 16;

  cells[id] = scratch[id] = at(in, item());
  if (id == 0) total = 2, nodes[1] = node;
  barrier(CLK_LOCAL_MEM_FENCE);
  real sum = 0;
  accumulate(&sum, cells, factors);
  *row++ = as_uint(sum);
  *row++ = as_uint(mix3(sum, kThirds[id & 1], scratch[kGroup - 1 - id]) * total);
  *row++ = as_uint(later(kWeights[id & 1][2]) + vload2(0, kWeights[0]).y);
  *row++ = sizeof(Tight) + 100 * sizeof(struct Node) + 10000 * sizeof(cells);
  *row++ = kind(id) + 10 * kind((realV)(sum)) + 100 * kPair.second + 1000 * kOrder[id % 4];
  *row++ = nodes[1].links[id % 2] + vec_step(realV) + (size_t)&nodes[0] % 32;
  *row++ = ((Bits){.f = dot(vload4(0, cells), (realV)(1, (pair)(2, 3), 4))}).u;
  *row++ = as_uint2(sqrt((double)sum)).x;
  real fraction, real = fract(sum, &fraction);
  *row++ = as_uint(real + fraction);
  *row++ = ({ int item = id; item * item; });
  *row++ = sizeof(__func__) + "a\"b\\c\n"[id % 6];
  *row++ = as_uint(convert_float(convert_uchar_sat_rte(sum * 40)) + *(factors + 1));
  switch (id) {
    case kUnroll: *row = get_num_groups(0);  // Falls through.
    default: *row += get_global_offset(0);
  }
}

static inline real later(real x) { return x * x; }
