// Blocks that are called, not enqueued.
typedef int (^unary)(int);
constant int kTable[] = {3, 5, 7};
int (^const seven)(void) = ^{ return kTable[2]; };
unary twice = ^(int x) { return 2 * x; };

int scaled(int by, int x) {
  unary scale = ^(int y) { return y * by; };
  return scale(x);
}

kernel void forms(global int* out) {
  int multiplier = 7;
  int (^times)(int) = ^(int x) { return x * multiplier; };
  unary same = times, negated = ^int(int x) { return -x; };
  static int (^const fixed)(void) = ^{ return 11; };
  out[0] = times(3);
  out[1] = same(negated(2));
  out[2] = ^{ return multiplier + 1; }();
  out[3] = ^float(void) { return 2.5f; }() * 2;
  out[4] = twice(seven());
  out[5] = scaled(4, 5);
  out[6] = fixed();
  ^void(void) { out[7] = twice(multiplier); }();
  out[8] = ^(int a) {
    return ^(int b) { return ^{ return 100 * a + 10 * b + multiplier; }(); }(2);
  }(1);
}

kernel void scopes(global int* out) {
  int x = 1;
  int (^early)(void) = ^{ return x; };
  x = 2;
  out[0] = early();
  {
    int x = 3;
    out[1] = early() + 10 * x;
  }
  out[2] = ^(int x) { return x; }(4);
  out[3] = ^{
    int sum = x;
    int x = 5;
    return sum + x;
  }();
  for (int i = 0; i < 3; ++i) {
    int (^square)(void) = ^{ return i * i; };
    switch (square()) {
      case 0: continue;
      default: out[4] += square();
    }
  }
  int turns = 0;
  for (int (^limit)(void) = ^{ return x + 1; }; turns < limit();) ++turns;
  out[5] = turns;
  out[6] = ^{
    int i = 0;
  again:
    if (++i < 6) goto again;
    return i;
  }();
}

kernel void addresses(global int* out) {
  local int shared[2];
  int own[2][2] = {{1, 2}, {3, 4}};
  struct { int cells[2]; } copied = {{5, 6}};
  int single = 0;
  private int* pointer = &single;
  shared[1] = 9;
  int (^fromStruct)(void) = ^{ return copied.cells[1]; };
  copied.cells[1] = 8;
  out[0] = fromStruct();
  out[1] = ^{ return own[1][0] + (*own)[1] + (int)sizeof(own); }();
  ^{ *pointer = 12; }();
  out[2] = single;
  local int* cell = shared + 1;
  out[3] = ^{ return *cell; }();
}

kernel void arrayByReference(global int* out) {
  int cells[2] = {0, 1};
  int (^second)(void) = ^{ return cells[1]; };
  cells[1] = 8;
  out[0] = second();
}
