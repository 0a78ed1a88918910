// A pipe becomes a pointer to its buffer, a reservation a ulong, and their built-ins those of pipe.cl.
#include <fmt/format.h>

#include "compiler/frontend/spelling.hpp"
#include "compiler/library/library.hpp"
#include "compiler/library/templates.hpp"

namespace reprise::compiler {
namespace {

constexpr const char* kPipeSource =
#include "embedded/pipe.cl.inc"
    ;

// Removes a work_group_ or sub_group_ prefix from `name`, and returns the macros for that scope.
TemplateInstances::Macros takeScope(llvm::StringRef& name) {
  if (name.consume_front("work_group_")) {
    return {{"LEADS", "get_local_linear_id() == 0"},
            {"SHARED", "work_group_broadcast(own, 0, 0, 0)"},
            {"BARRIER", "barrier(CLK_GLOBAL_MEM_FENCE)"}};
  }
  if (name.consume_front("sub_group_")) {
    return {{"LEADS", "get_sub_group_local_id() == 0"},
            {"SHARED", "sub_group_broadcast(own, 0)"},
            {"BARRIER", "sub_group_barrier(CLK_GLOBAL_MEM_FENCE)"}};
  }
  return {{"LEADS", "true"}, {"SHARED", "own"}, {"BARRIER", ""}};
}

// The user's own name for the type could be hidden by one in pipe.cl.
std::string packetAlias(Program& program, const clang::CallExpr* call, std::vector<clang::QualType>& packets) {
  const clang::QualType packet = valueType(call->getArg(0)->getType()->castAs<clang::PipeType>()->getElementType());
  const auto known = llvm::find(packets, packet);
  std::string name = fmt::format("__rp_packet_{}", known - packets.begin());
  if (known == packets.end()) {
    packets.push_back(packet);
    program.source().insert(program.topLevelAt(program.source().span(call).begin).begin,
                            "typedef " + declare(program, packet, name) + ";");
  }
  return name;
}

TemplateInstances::Macros pipeMacros(Program& program, const clang::CallExpr* call,
                                     std::vector<clang::QualType>& packets) {
  llvm::StringRef name = program.builtinName(call);
  if (name == "get_pipe_num_packets") return {{"NUM_PACKETS", ""}};
  if (name == "get_pipe_max_packets") return {{"MAX_PACKETS", ""}};
  TemplateInstances::Macros macros = takeScope(name);
  macros["SIDE"] = name.ends_with("read_pipe") ? "0" : "1";
  if (name.starts_with("reserve_")) {
    macros["RESERVE"] = "";
  } else if (name.starts_with("commit_")) {
    macros["COMMIT"] = "";
  } else {
    macros["PACKET"] = packetAlias(program, call, packets);
    macros["SPACE"] = spaceKeyword(writtenPointee(call->getArg(call->getNumArgs() - 1)));
    macros["RESERVED"] = call->getNumArgs() > 2 ? "1" : "0";
  }
  return macros;
}

// Clang's range for a pipe's type leaves out the access qualifier.
void replacePipeType(SourceText& source, const clang::NamedDecl* declaration, const char* prefix) {
  const auto isBoundary = [](std::string_view text) {
    return text.empty() || text == "(" || text == "," || text == ";" || text == "}" || text == "{";
  };
  Span span = source.span(declaration->getBeginLoc());
  while (!isBoundary(source.tokenBefore(span.begin).text)) span.begin = source.tokenBefore(span.begin).span.begin;
  for (const Token* next = &source.tokenFrom(span.end); next->text != "," && next->text != ")" && next->text != ";";
       next = &source.tokenFrom(span.end)) {
    span.end = source.closing(*next).span.end;
  }
  source.replace(span, fmt::format("{}global uint* {}", prefix, declaration->getNameAsString()));
}

void notePipeParameters(const Program& program, Module& module) {
  for (Entry& entry : module.entries) {
    for (auto&& [parameter, declaration] : llvm::zip(entry.parameters, program.function(entry.name)->parameters())) {
      const auto* pipe = declaration->getType()->getAs<clang::PipeType>();
      if (pipe != nullptr) parameter.pipeAccess = pipe->isReadOnly() ? PipeAccess::Read : PipeAccess::Write;
    }
  }
}

}  // namespace

bool needsPipes(const Program& program, const Lowering& lowering) {
  return lowering.version >= 200 && !lowering.target.native.pipes &&
         (program.source().hasToken("reserve_id_t") ||
          llvm::any_of(program.types(), [](clang::TypeLoc type) { return type.getType()->isPipeType(); }));
}

void emulatePipes(Program& program, Lowering& lowering) {
  if (!needsPipes(program, lowering)) return;
  notePipeParameters(program, lowering.module);
  SourceText& source = program.source();
  for (const Token& token : source.tokens()) {
    if (token.text == "reserve_id_t") source.replace(token.span, "ulong");
    if (token.text == "CLK_NULL_RESERVE_ID") source.replace(token.span, "0UL");
  }
  for (const auto* parameter : program.all<clang::ParmVarDecl>()) {
    if (parameter->getType()->isPipeType()) replacePipeType(source, parameter, "");
  }
  for (const auto* alias : program.all<clang::TypedefDecl>()) {
    if (alias->getUnderlyingType()->isPipeType()) replacePipeType(source, alias, "typedef ");
  }

  TemplateInstances instances(program, lowering, {"pipe.cl", kPipeSource});
  std::vector<clang::QualType> packets;
  for (const auto* call : program.all<clang::CallExpr>()) {
    const llvm::StringRef name = program.builtinName(call);
    if (name == "is_valid_reserve_id") {
      source.replace(source.span(call), fmt::format("((bool)({}))", source.text(call->getArg(0))));
    } else if (!name.empty() && call->getNumArgs() > 0 && call->getArg(0)->getType()->isPipeType()) {
      redirectCall(program, call, instances.add(call, pipeMacros(program, call, packets)), "");
    }
  }
  instances.insert();
}

}  // namespace reprise::compiler
