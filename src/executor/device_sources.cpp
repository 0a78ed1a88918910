#include "executor/device_sources.hpp"

namespace reprise::executor {

const DeviceSources& deviceSources() {
  // Never destroyed: a worker may still be generating at exit.
  static const auto* const kSources = new DeviceSources{
      .interface = "#line 1 \"reprise/interface.cl\"\n"
#include "embedded/interface.cl.inc"
      ,
      .context =
          "#line 1 \"reprise/layout.h\"\n"
#include "embedded/layout.h.inc"
          "#line 1 \"reprise/machine.cl\"\n"
#include "embedded/machine.cl.inc"
          "#line 1 \"reprise/shape.cl\"\n"
#include "embedded/shape.cl.inc"
          "#line 1 \"reprise/context.cl\"\n"
#include "embedded/context.cl.inc"
      ,
      .entrySupport =
          "#line 1 \"reprise/work_item.cl\"\n"
#include "embedded/work_item.cl.inc"
          "#line 1 \"reprise/teams.cl\"\n"
#include "embedded/teams.cl.inc"
          "#line 1 \"reprise/grid_barrier.cl\"\n"
#include "embedded/grid_barrier.cl.inc"
      ,
      .entry = "#line 1 \"reprise/entry.cl\"\n"
#include "embedded/entry.cl.inc"
      ,
      .executor = {"#line 1 \"reprise/entry_records.cl\"\n"
#include "embedded/entry_records.cl.inc"
                   ,
                   "#line 1 \"reprise/run.cl\"\n"
#include "embedded/run.cl.inc"
                   "#line 1 \"reprise/grid.cl\"\n"
#include "embedded/grid.cl.inc"
                   "#line 1 \"reprise/costs.cl\"\n"
#include "embedded/costs.cl.inc"
                   "#line 1 \"reprise/commands.cl\"\n"
#include "embedded/commands.cl.inc"
                   "#line 1 \"reprise/cursor.cl\"\n"
#include "embedded/cursor.cl.inc"
                   "#line 1 \"reprise/pipeline.cl\"\n"
#include "embedded/pipeline.cl.inc"
                   "#line 1 \"reprise/chain.cl\"\n"
#include "embedded/chain.cl.inc"
                   "#line 1 \"reprise/dependences.cl\"\n"
#include "embedded/dependences.cl.inc"
                   "#line 1 \"reprise/sequence.cl\"\n"
#include "embedded/sequence.cl.inc"
                   "#line 1 \"reprise/planner.cl\"\n"
#include "embedded/planner.cl.inc"
                   "#line 1 \"reprise/step.cl\"\n"
#include "embedded/step.cl.inc"
                   "#line 1 \"reprise/drain.cl\"\n"
#include "embedded/drain.cl.inc"
                   "#line 1 \"reprise/kernel.cl\"\n"
#include "embedded/kernel.cl.inc"
                   "#line 1 \"reprise/reprint.cl\"\n"
#include "embedded/reprint.cl.inc"
      },
      .inlined = {"#line 1 \"reprise/entry_inlined.cl\"\n"
#include "embedded/entry_inlined.cl.inc"
                  ,
                  "#line 1 \"reprise/inlined.cl\"\n"
#include "embedded/inlined.cl.inc"
      },
      .deviceCalls =
          "#line 1 \"reprise/queries.cl\"\n"
#include "embedded/queries.cl.inc"
          "#line 1 \"reprise/prints.cl\"\n"
#include "embedded/prints.cl.inc"
          "#line 1 \"reprise/slots.cl\"\n"
#include "embedded/slots.cl.inc"
          "#line 1 \"reprise/events.cl\"\n"
#include "embedded/events.cl.inc"
          "#line 1 \"reprise/enqueue.cl\"\n"
#include "embedded/enqueue.cl.inc"
      ,
      .stepSupport =
          "#line 1 \"reprise/ready_list.cl\"\n"
#include "embedded/ready_list.cl.inc"
          "#line 1 \"reprise/wave.cl\"\n"
#include "embedded/wave.cl.inc"
      ,
  };
  return *kSources;
}

}  // namespace reprise::executor
