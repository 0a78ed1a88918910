// Images and samplers, which no launch record can hold.
#include "nest.h"

constant sampler_t kEdge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void copy(read_only image2d_t from, write_only image2d_t to, sampler_t given, global int* out) {
  sampler_t own = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
  enqueue_kernel(QUEUE, AFTER, ndrange_1D(2), ^{
    const int2 at = (int2)(get_global_id(0), 0);
    write_imagei(to, at, 10 * read_imagei(from, at));
    if (at.x != 0) return;
    const int2 beyond = (int2)(5, 0);
    CHILD(out[0] = read_imagei(from, kEdge, beyond).x, out[1] = read_imagei(from, own, beyond).x,
          out[2] = read_imagei(from, given, beyond).x, out[3] = get_image_width(from));
  });
}

kernel void alternate(read_only image2d_t now, read_only image2d_t next, global int* out, int turns) {
  *out = read_imagei(now, (int2)(0)).x;
  if (turns > 1) CHILD(alternate(next, now, out + 1, turns - 1));
}

void sampleLater(read_only image2d_t image, sampler_t sampler, global int* out) {
  void (^sample)(void) = ^{ *out = read_imagei(image, sampler, (int2)(5, 0)).x; };
  enqueue_kernel(QUEUE, AFTER, ONE, sample);
}
kernel void throughFunction(read_only image2d_t first, read_only image2d_t second, sampler_t given, global int* out) {
  sampleLater(first, kEdge, out);
  sampleLater(second, kEdge, out + 1);
  sampleLater(second, given, out + 2);
}
