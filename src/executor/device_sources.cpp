#include "executor/device_sources.hpp"

namespace reprise::executor {

const DeviceSources& deviceSources() {
  // Never destroyed: a worker may still be generating at exit.
  static const auto* const kSources = new DeviceSources{
      .interface = "#line 1 \"reprise/interface.cl\"\n"
#include "embedded/interface.cl.inc"
      ,
      .runtime =
          "#line 1 \"reprise/layout.h\"\n"
#include "embedded/layout.h.inc"
          "#line 1 \"reprise/machine.cl\"\n"
#include "embedded/machine.cl.inc"
          "#line 1 \"reprise/shape.cl\"\n"
#include "embedded/shape.cl.inc"
          "#line 1 \"reprise/context.cl\"\n"
#include "embedded/context.cl.inc"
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
      .seating =
          "#line 1 \"reprise/seat.cl\"\n"
#include "embedded/seat.cl.inc"
          "#line 1 \"reprise/gate.cl\"\n"
#include "embedded/gate.cl.inc"
          "#line 1 \"reprise/window.cl\"\n"
#include "embedded/window.cl.inc"
          "#line 1 \"reprise/wave.cl\"\n"
#include "embedded/wave.cl.inc"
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
                   "#line 1 \"reprise/script.cl\"\n"
#include "embedded/script.cl.inc"
                   "#line 1 \"reprise/walk.cl\"\n"
#include "embedded/walk.cl.inc"
                   "#line 1 \"reprise/relay.cl\"\n"
#include "embedded/relay.cl.inc"
                   "#line 1 \"reprise/chain.cl\"\n"
#include "embedded/chain.cl.inc"
                   "#line 1 \"reprise/settle.cl\"\n"
#include "embedded/settle.cl.inc"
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
  };
  return *kSources;
}

}  // namespace reprise::executor
