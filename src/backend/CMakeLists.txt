reprise_library(reprise_backend reprise_runtime)
reprise_embed(reprise_backend live/cl/ring_layout.h live/cl/ring_turns.cl live/cl/entry_live.cl live/cl/ring_memory.cl live/cl/ring_batches.cl
  live/cl/live.cl cl/overlap_table.cl cl/overlapped.cl)
