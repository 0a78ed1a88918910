#include "compiler/compiler.hpp"

#include <llvm/Support/CrashRecoveryContext.h>

#include <algorithm>
#include <array>
#include <exception>

#include "compiler/frontend/extension_builtins.hpp"
#include "compiler/frontend/preprocess.hpp"
#include "compiler/frontend/shadowed_builtins.hpp"
#include "compiler/library/library.hpp"
#include "compiler/passes/link.hpp"
#include "compiler/passes/passes.hpp"

namespace reprise::compiler {
namespace {

// In order. The program is parsed again after each pass that edits it.
constexpr std::array kPasses = {
    Pass{"kernels", nullptr, describeKernels},
    Pass{"overloads", nullptr, renameOverloads},
    Pass{"outer references", nullptr, foldOuterReferences},
    Pass{"local types", nullptr, hoistTypes},
    Pass{"static variables", nullptr, hoistStaticVariables},
    Pass{"anonymous types", nullptr, nameAnonymousTypes},
    Pass{"pipes", needsPipes, emulatePipes},
    // From here on, every variable with static storage is at file scope. Parameters that a launch record cannot
    // store, such as images, get slots.
    Pass{"constant pointers", nullptr, retargetConstantPointers},
    Pass{"opaque slots", nullptr, assignOpaqueSlots},
    Pass{"opaque selectors", nullptr, addOpaqueSelectors},
    Pass{"local variables of blocks", nullptr, detachBlockLocals},
    Pass{"blocks", hasBlocks, liftBlocks},
    Pass{"device runtime", usesDeviceRuntime, lowerDeviceRuntime},
    Pass{"kernel entries", nullptr, defineKernelEntries},
    // From here on there are only plain functions, and all that can run is reached from the __rp_entry_N.
    Pass{"program-scope variables", needsProgramVariables, placeProgramVariables},
    Pass{"work-group functions", needsWorkGroupFunctions, emulateWorkGroupFunctions},
    Pass{"local variables", nullptr, placeLocalVariables},
    Pass{"pointer differences", nullptr, convertSubtractedPointers},
    Pass{"generic conversions", needsGenericPointers, convertGenericPointers},
    Pass{"generic pointers", nullptr, qualifyGenericPointers},
    Pass{"generic workarounds", needsGenericWorkarounds, applyGenericWorkarounds},
    Pass{"generic loops", nullptr, convertPointersThroughIntegers},
    Pass{"atomics", needsAtomics, emulateAtomics},
    Pass{"printf", nullptr, deferPrintf},
    Pass{"recursion", nullptr, checkRecursion},
    Pass{"entry analysis", nullptr, analyseEntries},
    Pass{"access summaries", nullptr, summariseAccesses},
};

// Optional: an optimisation whose result does not parse is undone.
constexpr std::array kOptimisations = {defineElementFunctions, inlineBarrierCalls, cutIntoRegions, deferFinalStores};

constexpr const char* kDeclarations =
#include "embedded/declarations.cl.inc"
    ;

// Whether the driver would give this feature macro another value than the layer does.
bool isEmulated(const std::string& feature, const NativeFeatures& native) {
  return feature == "__opencl_c_device_enqueue" || (feature == "__opencl_c_pipes" && !native.pipes) ||
         (feature == "__opencl_c_generic_address_space" && !native.genericPointers) ||
         (feature == "__opencl_c_program_scope_global_variables" && !native.programScopeVariables) ||
         (feature == "__opencl_c_work_group_collective_functions" && !native.workGroupFunctions) ||
         (feature == "__opencl_c_atomic_scope_all_devices" && !native.allDevicesScope) ||
         (feature.starts_with("__opencl_c_atomic_") && !native.atomics);
}

class Compilation {
 public:
  Compilation(const CompileRequest& request, CompileResult& result)
      : request_(request), result_(result), lowering_{request.target, 120, {}, {}, false} {
    lowering_.module.prefix = request.prefix;
  }

  bool run() {
    std::vector<std::unique_ptr<Program>> units;
    units.reserve(request_.units.size());
    for (const SourceUnit& unit : request_.units) units.push_back(read(unit));
    if (units.empty() || llvm::is_contained(units, nullptr)) return false;
    if (request_.goal == CompileGoal::Check) return true;
    if (request_.goal == CompileGoal::LowerIfNeeded && !result_.needsLowering) return true;

    lowering_.builtinRuntimeTypes = llvm::any_of(units, [](const auto& unit) {
      return unit->context().getLangOpts().Blocks && unit->context().getLangOpts().OpenCLGenericAddressSpace;
    });
    std::unique_ptr<Program> program =
        units.size() == 1 ? std::move(units.front()) : parse(linkUnits(units), "linking");
    for (const Pass& pass : kPasses) {
      if (program->failed()) return false;
      pass.run(*program, lowering_);
      if (!program->failed() && program->source().edited()) program = parse(program->source().result(), pass.name);
    }
    for (const auto optimisation : kOptimisations) {
      if (!program->failed()) optimise(program, optimisation);
    }
    if (program->failed()) return false;
    emitModule(*program, lowering_);
    if (program->failed()) return false;
    result_.module = std::move(lowering_.module);
    return true;
  }

 private:
  // Null if the unit has errors.
  std::unique_ptr<Program> read(const SourceUnit& unit) {
    Dialect dialect = readDialect(unit.options);
    const Preprocessed preprocessed = preprocess(unit, dialect, request_, result_.log);
    llvm::append_range(result_.includedFiles, preprocessed.includedFiles);
    llvm::append_range(result_.absentFiles, preprocessed.absentFiles);
    if (result_.unlikeDriver.empty()) result_.unlikeDriver = preprocessed.unlikeDriver;

    // Drivers let programs for older versions use `static` and printf, as the passes do.
    dialect.version = std::max(dialect.version, 120U);
    lowering_.version = std::max(lowering_.version, dialect.version);
    lowering_.uniformGroups &= dialect.version < 200 || llvm::is_contained(unit.options, "-cl-uniform-work-group-size");
    std::string& log = preprocessed.success ? result_.log : ignoredLog_;
    auto program = parseUnit(preprocessed.text, dialect, log);
    if (!program->failed()) checkBlocks(*program);
    const bool valid = preprocessed.success && !program->failed();

    if (dialect.version >= 200) {
      const auto needs = [&](const Pass& pass) { return pass.needed != nullptr && pass.needed(*program, lowering_); };
      const auto emulated = [&](const std::string& feature) {
        return llvm::is_contained(request_.target.features, feature) && isEmulated(feature, request_.target.native);
      };
      result_.needsLowering |= (valid && dialect.version != request_.target.outputVersion) ||
                               llvm::any_of(preprocessed.testedFeatures, emulated) || llvm::any_of(kPasses, needs);
    }
    return valid ? std::move(program) : nullptr;
  }

  // A unit with errors is tried again with the built-ins of vendor extensions, and the parse with fewer errors counts.
  std::unique_ptr<Program> parseUnit(const std::string& text, const Dialect& dialect, std::string& log) {
    const std::size_t start = log.size();
    auto plain = std::make_unique<Program>(text, "", dialect, request_.target, log);
    if (!plain->failed()) return plain;
    const std::string plainLog = log.substr(start);
    log.resize(start);
    if (dialect.version >= 200) renameShadowedBuiltins(*plain);
    if (plain->source().edited()) {
      result_.needsLowering = true;
      return parseUnit(plain->source().result(), dialect, log);
    }
    const std::string builtins = declareBuiltins(*plain, dialect, request_.target);
    auto extended = std::make_unique<Program>(text, builtins, dialect, request_.target, log);
    if (extended->errorCount() < plain->errorCount()) {
      lowering_.declarations += builtins;
      return extended;
    }
    log.resize(start);
    log += plainLog;
    return plain;
  }

  void optimise(std::unique_ptr<Program>& program, void (*optimisation)(Program&, Lowering&)) {
    const std::string text = program->source().result();
    const std::vector<Entry> entries = lowering_.module.entries;
    optimisation(*program, lowering_);
    if (program->failed() || !program->source().edited()) return;
    const std::size_t logged = result_.log.size();
    program = parse(program->source().result(), "optimisation");
    if (!program->failed()) return;
    program.reset();
    result_.log.resize(logged);
    lowering_.module.entries = entries;
    program = parse(text, "optimisation");
  }

  std::unique_ptr<Program> parse(const std::string& text, const std::string& step) {
    const std::string prelude = (lowering_.builtinRuntimeTypes ? "#define __RP_BUILTIN_RUNTIME_TYPES\n" : "") +
                                (kDeclarations + lowering_.declarations);
    auto program = std::make_unique<Program>(text, prelude, Dialect{lowering_.version, {}, {}, {"-w"}}, request_.target,
                                             result_.log);
    if (program->failed()) result_.log += "note: these errors are in Reprise's text after the step '" + step + "'\n";
    return program;
  }

  const CompileRequest& request_;
  CompileResult& result_;
  Lowering lowering_;
  std::string ignoredLog_;  // Parse errors that only follow from preprocessing errors.
};

}  // namespace

CompileResult compile(const CompileRequest& request) {
  CompileResult result;
  // Analyses recurse along chains of calls, and Clang along nested expressions.
  constexpr unsigned kStackBytes = 256U << 20;
  const auto run = [&] {
    try {
      result.success = Compilation(request, result).run();
    } catch (const std::exception& failure) {
      result.log += std::string("error: ") + failure.what() + "\n";
    }
  };
  llvm::CrashRecoveryContext().RunSafelyOnThread(run, kStackBytes);
  return result;
}

}  // namespace reprise::compiler
