enum Colour { RED = 1, BLUE = 4 };
const int count = 3;
const float scale = 0.25f;
extern int later[];
int total = 10, zeros[1 << 16], table[count] = {[2] = 7};
static struct {
  char name[6];
  bool flag;
  enum Colour colour;
  union {
    short half_;
    int whole;
  };
  int3 lanes;
} settings[] = {{"ab", true, BLUE, {.whole = -5}, (int3)(1, (int2)(2, 3))}, [2].lanes = 9};
constant int fixed[] = {20, 21};
global int* addresses[] = {&total, table + 2, 0, &later[1]};
constant int* fixedAddress = &fixed[1];
int* genericAddress = &total;
atomic_uint tickets = ATOMIC_VAR_INIT(40);
long wide = -(1L << 40);
float halves[2] = {0.5f, -1.5};
uchar aligned __attribute__((aligned(64)));
constant uint tableBytes = sizeof(table);

kernel void initialValues(global int* out) {
  const int values[] = {table[1],          table[2],
                        zeros[60000],      sizeof(settings) / sizeof(*settings),
                        settings[0].name[1], settings[0].flag,
                        settings[0].colour, settings[0].whole,
                        settings[0].lanes.z, settings[2].lanes.y,
                        *addresses[1],     addresses[2] == 0,
                        *addresses[3],     *fixedAddress,
                        genericAddress == addresses[0], wide >> 38,
                        halves[1] / scale, (size_t)&aligned % 64,
                        tableBytes};
  for (uint i = 0; i < sizeof(values) / sizeof(*values); ++i) out[i] = values[i];
}

int later[] = {30, 31};

int calls(void) {
  static int seen = 100;
  return ++seen;
}

kernel void add(int amount) {
  extern int total;
  total += amount;
  calls();
}
kernel void takeTickets(void) { atomic_fetch_add(&tickets, 1); }
kernel void report(global int* out) { out[0] = *genericAddress, out[1] = calls(), out[2] = atomic_load(&tickets); }
