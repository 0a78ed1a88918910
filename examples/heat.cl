// One explicit step of the heat equation on a rod whose two ends are held at 0.
kernel void diffuse(global const float* now, global float* next) {
  const uint i = get_global_id(0), last = get_global_size(0) - 1;
  const float left = i > 0 ? now[i - 1] : 0, right = i < last ? now[i + 1] : 0;
  next[i] = now[i] + 0.25f * (left - 2 * now[i] + right);
}

// Notes the temperature in the middle at every `interval`th step.
kernel void probe(global const float* rod, uint middle, global float* history, uint interval, uint step) {
  if (step % interval == 0) history[step / interval] = rod[middle];
}
