// The last step, whose result is not parsed again: functions get the context, and file-scope names the prefix.
#include <clang/AST/Attr.h>
#include <fmt/format.h>

#include "compiler/analysis/calls.hpp"
#include "compiler/frontend/spelling.hpp"
#include "compiler/passes/entry_source.hpp"
#include "compiler/passes/passes.hpp"

namespace reprise::compiler {
namespace {

constexpr std::array<std::string_view, 11> kWorkItemFunctions = {
    "get_work_dim",      "get_global_size",         "get_global_id",      "get_local_size",
    "get_local_id",      "get_enqueued_local_size", "get_num_groups",     "get_group_id",
    "get_global_offset", "get_global_linear_id",    "get_local_linear_id"};

// For names that the user's language has and the driver's may not.
constexpr std::array<std::pair<const char*, const char*>, 2> kFallbackMacros = {
    {{"NULL", "0"}, {"CLK_IMAGE_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE"}}};

// False if it is declared through a typedef, or has a K&R parameter list.
bool hasParameterList(const Program& program, const clang::FunctionDecl* function) {
  const clang::FunctionTypeLoc type = function->getFunctionTypeLoc();
  if (!type) return false;
  const Span parentheses = program.source().span(type.getParensRange());
  return function->param_empty() || parentheses.contains(program.source().span(function->parameters().back()));
}

class ModuleEmitter {
 public:
  ModuleEmitter(Program& program, Module& module) : program_(program), source_(program.source()), module_(module) {}

  void run() {
    prefixNames();
    for (const auto* call : program_.all<clang::CallExpr>()) passContext(call);
    for (const clang::FunctionDecl* kernel : program_.kernels()) module_.kernelSource += hostKernel(kernel);
    // In a fused kernel, `restrict` would promise no aliasing across several launches.
    for (const Token& token : source_.tokens()) {
      if (token.text == "restrict" || token.text == "__restrict" || token.text == "__restrict__") {
        source_.replace(token.span, " ");
      }
    }
    for (const auto* function : program_.all<clang::FunctionDecl>()) {
      if (function->isDefined()) receiveContext(function);
    }
    dropUnreachedBodies();
    module_.source = preamble() + source_.result() + postamble();
  }

 private:
  // Empty if the name stays. A function without a body is one of the driver's.
  [[nodiscard]] std::string prefixed(const clang::NamedDecl* declaration) const {
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    if (function != nullptr
            ? !function->isDefined()
            : !source_.contains(declaration->getLocation()) || !declaration->isDefinedOutsideFunctionOrMethod() ||
                  llvm::isa<clang::ParmVarDecl>(declaration)) {
      return "";
    }
    llvm::StringRef name = declaration->getName();
    const bool generated = name.consume_front(kReservedPrefix);
    return module_.prefix + (generated ? "" : "_") + name.str();
  }

  void prefixNames() {
    for (const auto& [declaration, span] : program_.nameReferences()) {
      const std::string name = prefixed(declaration);
      if (!name.empty()) source_.replace(span, name);
    }
    for (const auto* name : program_.all<clang::PredefinedExpr>()) {
      source_.replace(source_.span(name), fmt::format("\"{}\"", name->getFunctionName()->getString().str()));
    }
  }

  void passContext(const clang::CallExpr* call) {
    const std::string_view builtin = program_.builtinName(call);
    if (calledDefinition(call) != nullptr) {
      prependArguments(program_, call, "__rp");
    } else if (llvm::is_contained(kWorkItemFunctions, builtin)) {
      redirectCall(program_, call, fmt::format("__rp_{}", builtin), "__rp");
    } else if (builtin == "barrier" || builtin == "work_group_barrier") {
      source_.replace(source_.span(call), fmt::format("__rp_barrier(__rp, {})", source_.text(call->getArg(0))));
    } else if (builtin == "__rp_static_local_bytes") {
      const auto entry = call->getArg(0)->EvaluateKnownConstInt(program_.context()).getZExtValue();
      source_.replace(source_.span(call), std::to_string(module_.entries[entry].staticLocalBytes));
    }
  }

  // Between the parentheses.
  [[nodiscard]] Span parameterList(const clang::FunctionDecl* function) const {
    const Span parentheses = source_.span(function->getFunctionTypeLoc().getParensRange());
    return {parentheses.begin + 1, parentheses.end - 1};
  }

  static std::string sizeAttribute(const auto* attribute) {
    if (attribute == nullptr) return "";
    return fmt::format("__attribute__(({}({}, {}, {}))) ", attribute->getSpelling(), attribute->getXDim(),
                       attribute->getYDim(), attribute->getZDim());
  }

  [[nodiscard]] std::string kernelAttributes(const clang::FunctionDecl* kernel) const {
    std::string text = sizeAttribute(kernel->getAttr<clang::ReqdWorkGroupSizeAttr>()) +
                       sizeAttribute(kernel->getAttr<clang::WorkGroupSizeHintAttr>());
    if (const auto* hint = kernel->getAttr<clang::VecTypeHintAttr>()) {
      text +=
          fmt::format("__attribute__((vec_type_hint({}))) ", declare(program_, hint->getTypeHint().getCanonicalType()));
    }
    llvm::raw_string_ostream stream(text);
    for (const clang::Attr* attribute : kernel->attrs()) {
      if (attribute->isImplicit() || !llvm::StringRef(attribute->getSpelling()).ends_with("reqd_sub_group_size"))
        continue;
      attribute->printPretty(stream, program_.context().getPrintingPolicy());
      stream << ' ';
    }
    return text;
  }

  [[nodiscard]] std::string hostKernel(const clang::FunctionDecl* kernel) const {
    const auto entry = llvm::find_if(module_.entries, [&](const Entry& e) { return e.name == kernel->getName(); });
    const bool isEntry = entry != module_.entries.end();
    const auto own = kernel->parameters().take_front(isEntry ? entry->parameters.size() : 0);
    std::string arguments;
    for (const auto* parameter : own) arguments += ", " + parameter->getNameAsString();
    Span list = parameterList(kernel);
    if (own.size() < kernel->getNumParams()) {
      for (const std::string& value : selectorsFromHost(kernel, *entry)) arguments += ", " + value;
      list.end = source_.tokenBefore(source_.span(kernel->getParamDecl(own.size())).begin).span.begin;
    }
    const std::string body = isEntry && entry->usesRuntime
                                 ? ""
                                 : fmt::format(" __RP_KERNEL_CONTEXT({}); {}(__rp{}); ",
                                               isEntry ? entry->staticLocalBytes : 0, prefixed(kernel), arguments);
    const std::string parameters =
        kernel->param_empty() ? "__RP_ONLY_KERNEL_PARAMETERS" : source_.text(list) + " __RP_KERNEL_PARAMETERS";
    return fmt::format("{}{}kernel void {}({}) {{{}}}\n",
                       lineDirective(source_.place(source_.span(kernel->getLocation()).begin)),
                       kernelAttributes(kernel), kernel->getNameAsString(), parameters, body);
  }

  // Removes what would contradict __RP_FUNCTION.
  void clearSpecifiers(Span span, bool isKernel) {
    static const llvm::StringSet<> kSpecifiers = {"static",     "extern", "inline",   "__inline",
                                                  "__inline__", "kernel", "__kernel", "__noinline__"};
    // A function that reads the context, or memory that the next launch changes, is no longer const or pure.
    static const llvm::StringSet<> kAttributes = {"noinline", "optnone", "weak", "used", "const", "pure"};
    for (const Token* token = &source_.tokenFrom(span.begin); token->span.begin < span.end; ++token) {
      if (token->text.starts_with("__attribute")) {
        const unsigned begin = token->span.begin;
        token = &source_.closing(source_.tokenFrom(token->span.end));
        for (const Token& word : source_.tokens({begin, token->span.end})) {
          if (kAttributes.contains(llvm::StringRef(word.text).trim('_'))) source_.replace(word.span, " ");
        }
        if (isKernel) source_.replace({begin, token->span.end}, " ");
      } else if (kSpecifiers.contains(token->text)) {
        source_.replace(token->span, " ");
      }
    }
  }

  void receiveContext(const clang::FunctionDecl* function) {
    const Span name = source_.span(function->getLocation());
    const Span whole = program_.topLevelAt(name.begin);
    const Span list = parameterList(function);
    const bool isKernel = function->getDefinition()->hasAttr<clang::OpenCLKernelAttr>();
    if (declared_.insert(whole.begin).second) {
      clearSpecifiers({whole.begin, name.begin}, isKernel);
      source_.insert(whole.begin, " __RP_FUNCTION ");
    }
    const bool hasBody = function->doesThisDeclarationHaveABody();
    clearSpecifiers({list.end, hasBody ? source_.span(function->getBody()).begin : whole.end}, isKernel);
    if (function->param_empty()) {
      source_.replace({list.begin - 1, list.end}, "(private __rp_context* __rp");
    } else {
      source_.replace({list.begin - 1, list.begin}, "(private __rp_context* __rp, ");
    }
  }

  // They cost the driver time, and may call parts of the executor that this program does not get.
  void dropUnreachedBodies() {
    FunctionSet roots;
    roots.set_union(program_.kernels());
    for (std::size_t i = 0; i < module_.entries.size(); ++i) {
      roots.insert(program_.function(entryName(i)));
      if (const auto* region = program_.function(regionName(i))) roots.insert(region);
      if (const auto* element = program_.function(elementName(i))) roots.insert(element);
    }
    if (const auto* reprint = program_.function(kReprintFunction)) roots.insert(reprint);
    const FunctionSet reached = reachableFrom(std::move(roots));
    for (const clang::FunctionDecl* function : program_.functions()) {
      if (reached.contains(function)) continue;
      const Span body = source_.span(function->getBody());
      std::string text = ";";
      for (const Token& token : source_.tokens(body)) {
        if (token.text.starts_with("#pragma OPENCL EXTENSION")) text += fmt::format("\n{}\n", token.text);
      }
      source_.replace(body, text);
    }
  }

  [[nodiscard]] std::string preamble() const {
    std::string text = "\n";
    for (const auto& [name, value] : kFallbackMacros) {
      if (source_.hasToken(name)) text += fmt::format("#ifndef {0}\n#define {0} {1}\n#endif\n", name, value);
    }
    return text;
  }

  // Resets the user's pragmas, so that they do not apply to the code that follows the module.
  [[nodiscard]] std::string postamble() const {
    const auto has = [&](llvm::StringRef words) {
      return llvm::any_of(source_.tokens(), [&](const Token& token) {
        return token.isDirective() && llvm::StringRef(token.text).contains(words);
      });
    };
    std::string text = "\n";
    if (has(" FP_CONTRACT ") || has(" contract (")) text += "#pragma OPENCL FP_CONTRACT DEFAULT\n";
    if (has(" reassociate ( on")) text += "#pragma clang fp reassociate(off)\n";
    if (has("#pragma pack ")) text += "#pragma pack()\n";
    return text + lineDirective({"<reprise>", 1});
  }

  Program& program_;
  SourceText& source_;
  Module& module_;
  llvm::DenseSet<unsigned> declared_;  // One declaration may have several functions.
};

}  // namespace

void emitModule(Program& program, Lowering& lowering) {
  for (const auto* function : program.all<clang::FunctionDecl>()) {
    if (function->isDefined() && !hasParameterList(program, function)) {
      program.error(function->getLocation(), "Reprise needs the types of a function's parameters in its parentheses");
    }
  }
  if (!program.failed()) ModuleEmitter(program, lowering.module).run();
}

}  // namespace reprise::compiler
