// One driver call for each node. A run may follow others of its kind that have not ended.
#pragma once

#include "backend/backend.hpp"

namespace reprise::backend {

const std::shared_ptr<const Backend>& driverBackend();

// A transfer goes as it is, without staging.
cl_int enqueueInDriver(const graph::Node& node, cl_command_queue queue, cl_event* event);

}  // namespace reprise::backend
