#include "module/serialization.hpp"

#include <nlohmann/json.hpp>

namespace reprise {

// Terms are many, so they go without their fields' names.
void to_json(nlohmann::json& json, const Term& term) { json = {term.operation, term.bits, term.isSigned, term.value}; }
void from_json(const nlohmann::json& json, Term& term) { term = {json.at(0), json.at(1), json.at(2), json.at(3)}; }

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Access, parameter, writes, bytes, offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ElementWise::Operand, parameter, bytes, reads, writes, start)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ElementWise, operands, count, condition, readsAfterWriting)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parameter, name, typeName, kind, offset, size, opaqueSlot, isConstant, pipeAccess)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Entry, name, isKernel, file, line, parameters, argumentBytes, argumentAlignment,
                                   staticLocalBytes, requiredGroupSize, opaqueSlots, cooperative, usesGroups,
                                   usesRuntime, usesPrivateMemory, usesPrintf, makesFloatsOfIntegers, loops, weight,
                                   recordsPerItem, isolation, finalStoreBytes, regions, frameBytes, computesFloats,
                                   computesFloatsInLoop, inexactFunction, whyAccessesAreUnknown, accesses, elementWise,
                                   whyNotElementWise)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Site, function, file, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Module, prefix, source, kernelSource, entries, sites, opaqueTypes, variableBytes,
                                   variableImage, hasInitialiser, profilesEvents, asksForSubGroups)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceFile, name, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceUnit, source, options, headers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NativeFeatures, genericPointers, programScopeVariables, atomics, workGroupFunctions,
                                   pipes, flatAddresses, allDevicesScope)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompileTarget, addressBits, triple, macros, extensions, features, native,
                                   outputVersion, maxGroupItems, includeOrder)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompileRequest, units, savedFiles, prefix, target, goal)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompileResult, success, needsLowering, log, module, includedFiles, absentFiles,
                                   unlikeDriver)

template <class T>
std::string serialize(const T& value) {
  std::string bytes;
  nlohmann::json::to_msgpack(nlohmann::json(value), bytes);
  return bytes;
}

template <class T>
std::optional<T> deserialize(std::string_view bytes) {
  try {
    return nlohmann::json::from_msgpack(bytes).get<T>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

template std::string serialize(const CompileRequest&);
template std::string serialize(const CompileResult&);
template std::string serialize(const Module&);
template std::optional<CompileRequest> deserialize(std::string_view);
template std::optional<CompileResult> deserialize(std::string_view);
template std::optional<Module> deserialize(std::string_view);

}  // namespace reprise
