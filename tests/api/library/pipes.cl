typedef struct {
  char tag;
  int value;
} packet;

bool put(write_only pipe packet to, const packet* from) { return write_pipe(to, from) == 0; }

kernel void produce(write_only pipe packet to, int first, global int* failures) {
  const packet next = {'p', first + get_global_id(0)};
  if (!put(to, &next)) atomic_inc(failures);
}

kernel void consume(read_only pipe packet from, global int* out) {
  packet next;
  out[get_global_id(0)] = read_pipe(from, &next) == 0 && next.tag == 'p' ? next.value : -1;
}

kernel void produceRuns(write_only pipe packet to) {
  const reserve_id_t run = work_group_reserve_write_pipe(to, get_local_size(0));
  const packet next = {'p', get_global_id(0)};
  if (is_valid_reserve_id(run)) {
    write_pipe(to, run, get_local_size(0) - 1 - get_local_id(0), &next);
    work_group_commit_write_pipe(to, run);
  }
}

kernel void consumeRun(read_only pipe packet from, uint count, global int* out) {
  reserve_id_t run = reserve_read_pipe(from, count);
  if (!is_valid_reserve_id(run)) return;
  for (uint i = 0; i < count; ++i) {
    packet next;
    read_pipe(from, run, i, &next);
    out[i] = next.value;
  }
  commit_read_pipe(from, run);
}

kernel void measure(read_only pipe packet from, global int* out) {
  out[0] = get_pipe_num_packets(from), out[1] = get_pipe_max_packets(from);
}

kernel void produceInChild(write_only pipe packet to) {
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(3), ^{
    const packet next = {'p', 70 + get_global_id(0)};
    write_pipe(to, &next);
  });
}
