// What the overlapping kernel reads: the launches' arguments, a row for each, their tasks, and the list of the fields
// that name a buffer.
#pragma once

#include <span>

#include "executor/batch.hpp"
#include "executor/executor_layout.hpp"

namespace reprise::backend {

// Launches that may run side by side, by their indices in the batch.
using Company = std::vector<std::uint32_t>;

class OverlapTable {
 public:
  // A list in the table.
  struct Span {
    cl_uint at = 0;
    cl_uint count = 0;
  };

  OverlapTable(const executor::ExecutorLayout& layout, const executor::Batch& batch);

  // Returns their tasks. Each company is a level, and shares out the device's compute units by its launches' sizes.
  Span add(std::span<const Company> companies);
  // Returns the list of fields.
  Span close();

  std::vector<std::uint64_t> words;

 private:
  cl_uint append(std::span<const std::byte> bytes);
  // Returns its place, and the number of its tasks.
  Span addRow(const executor::Batch::Launch& launch, double itemsInCompany);

  const executor::ExecutorLayout& layout_;
  const executor::Batch& batch_;
  std::vector<std::uint64_t> fields_;
};

}  // namespace reprise::backend
