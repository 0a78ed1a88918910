#include "runtime/objects/memory.hpp"

#include "driver/info.hpp"

namespace reprise::runtime {

void Memory::track(cl_mem memory) {
  const auto query = driver::api().clGetMemObjectInfo;
  auto owned = driver::Memory::adopt(memory);
  auto record = std::make_shared<Memory>();
  record->memory_ = std::move(owned);
  record->context_ = driver::info<cl_context>(query, memory, CL_MEM_CONTEXT);
  record->type_ = driver::info<cl_mem_object_type>(query, memory, CL_MEM_TYPE);
  record->whole_ = memory;
  auto* const whole = driver::info<cl_mem>(query, memory, CL_MEM_ASSOCIATED_MEMOBJECT);
  auto* const parent = find(whole);
  if (parent != nullptr) parent->hasHistory = true;
  if (record->isBuffer()) {
    record->size_ = driver::info<std::size_t>(query, memory, CL_MEM_SIZE);
    record->flags_ = driver::info<cl_mem_flags>(query, memory, CL_MEM_FLAGS);
    if ((record->flags_ & CL_MEM_USE_HOST_PTR) != 0) {
      record->hostAddress_ = driver::info<void*>(query, memory, CL_MEM_HOST_PTR);
    }
    if (whole != nullptr) {
      record->whole_ = whole;
      record->origin_ = driver::info<std::size_t>(query, memory, CL_MEM_OFFSET);
    }
    if (parent != nullptr) {
      std::call_once(parent->firstPart_, [&] { parent->parts_ = std::make_shared<SubBuffers>(); });
      record->siblings_ = parent->parts_;
      record->siblings_->add(record->origin_, record->origin_ + record->size_, record);
    }
  }
  registry().add(memory, std::move(record));
}

void Memory::track(cl_sampler sampler) {
  auto owned = driver::Sampler::adopt(sampler);
  auto record = std::make_shared<Memory>();
  record->sampler_ = std::move(owned);
  record->context_ = driver::info<cl_context>(driver::api().clGetSamplerInfo, sampler, CL_SAMPLER_CONTEXT);
  registry().add(sampler, std::move(record));
}

}  // namespace reprise::runtime
