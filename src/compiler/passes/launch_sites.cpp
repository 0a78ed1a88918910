#include "compiler/passes/launch_sites.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "compiler/analysis/blocks.hpp"
#include "compiler/frontend/spelling.hpp"

namespace reprise::compiler {
namespace {

// Writes one site's function, and the call of it. Its own names are reserved ones, so that they hide no type.
class LaunchFunction {
 public:
  LaunchFunction(Program& program, const clang::CallExpr* call) : program_(program), call_(call) {}

  // Passes `value` from the site, and returns its name in the function.
  std::string pass(const std::string& type, const std::string& value) {
    std::string name = nextName();
    parameters_.push_back(type + " " + name);
    values_.push_back(value);
    return name;
  }
  std::string pass(clang::QualType type, const std::string& value) {
    std::string name = nextName();
    parameters_.push_back(declare(program_, valueType(type), name));
    values_.push_back(value);
    return name;
  }
  std::string passArgument(const std::string& type, unsigned position) {
    return pass(type, program_.source().text(call_->getArg(position)));
  }

  // The count, the wait list and the event, which start at `position`.
  void passEvents(unsigned position) {
    waitCount_ = kWaitCountParameter;
    parameters_.push_back("uint " + waitCount_);
    values_.push_back(program_.source().text(call_->getArg(position)));
    waitList_ = passEventPointer(position + 1);
    event_ = passEventPointer(position + 2);
  }

  void prepare(const std::string& statement) { preparation_ += statement + " "; }

  // `launch` is what __rp_launch_begin takes from the queue to the local bytes. `store` fills the record.
  void write(Module& module, const std::string& entry, const std::string& launch, const std::string& store) {
    const std::size_t site = addSite(program_, module, call_);
    std::string body = preparation_ + "__rp_launch __rp_l; ";
    body += fmt::format("__rp_launch_begin(__rp, &__rp_l, {}, {}, {}, {}, {}, {}); ", entry, site, launch, waitCount_,
                        isGiven(waitList_), isGiven(event_));
    if (!waitList_.empty()) {
      body += fmt::format(
          "uint __rp_i = {0} && __rp_launch_ok(&__rp_l) && __rp_launch_follows(__rp, &__rp_l, {1}[0]); "
          "for (; __rp_i < {0} && __rp_launch_ok(&__rp_l); ++__rp_i) __rp_launch_after(__rp, &__rp_l, {1}[__rp_i]); ",
          waitCount_, waitList_);
    }
    if (!store.empty()) body += fmt::format("if (__rp_launch_ok(&__rp_l)) {} ", store);
    body += "int __rp_status = __rp_launch_end(__rp, &__rp_l); ";
    if (!event_.empty()) {
      body += fmt::format("if (__rp_status == 0 && {0} != 0) *{0} = __rp_launch_event(&__rp_l); ", event_);
    }

    SourceText& source = program_.source();
    const Span span = source.span(call_);
    const std::string name = kLaunchFunctionPrefix.str() + std::to_string(site);
    source.insert(program_.topLevelAt(span.begin).begin,
                  lineDirective(source.place(span.begin)) +
                      fmt::format("int {}({}) {{ {}return __rp_status; }}", name, fmt::join(parameters_, ", "), body));
    source.replace(span, fmt::format("{}({})", name, fmt::join(values_, ", ")));
  }

 private:
  static std::string isGiven(const std::string& pointer) { return pointer.empty() ? "false" : pointer + " != 0"; }
  [[nodiscard]] std::string nextName() const { return fmt::format("__rp_p{}", parameters_.size()); }

  // In the address space that it is written with. Empty for a literal null.
  std::string passEventPointer(unsigned position) {
    clang::ASTContext& context = program_.context();
    const clang::Expr* pointer = call_->getArg(position)->IgnoreParenImpCasts();
    if (pointer->IgnoreParenCasts()->isNullPointerConstant(context, clang::Expr::NPC_NeverValueDependent)) return "";
    const clang::QualType type = pointer->getType();
    return pass(type->isArrayType() ? context.getArrayDecayedType(type) : type, program_.source().text(pointer));
  }

  Program& program_;
  const clang::CallExpr* call_;
  std::vector<std::string> parameters_;
  std::vector<std::string> values_;
  std::string preparation_;
  std::string waitCount_ = "0";
  std::string waitList_;
  std::string event_;
};

// C cannot assign to such a struct.
bool hasConstMember(clang::QualType type) {
  const clang::RecordDecl* record = type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  return record != nullptr && llvm::any_of(record->fields(), [](const clang::FieldDecl* field) {
           return field->getType().isConstant(field->getASTContext()) || hasConstMember(field->getType());
         });
}

std::string copyBytes(const char* space, const std::string& destination, const std::string& variable) {
  return fmt::format(
      "for (uint __rp_b = 0; __rp_b < sizeof({2}); ++__rp_b) (({0} uchar*){1})[__rp_b] = ((private "
      "uchar*)&{2})[__rp_b];",
      space, destination, variable);
}

}  // namespace

std::size_t addSite(const Program& program, Module& module, const clang::CallExpr* call) {
  const unsigned offset = program.source().span(call).begin;
  const clang::FunctionDecl* function = program.functionAt(offset);
  FileLine place = program.source().place(offset);
  module.sites.push_back({function != nullptr ? function->getNameAsString() : "block", place.file, place.line});
  return module.sites.size() - 1;
}

void lowerEnqueueKernel(Program& program, Module& module, const clang::CallExpr* call, const EnqueuedBlock& block) {
  constexpr unsigned kFirstEventArgument = 3;
  const unsigned blockPosition = *blockArgument(program, call);
  LaunchFunction function(program, call);
  const std::string queue = function.passArgument("queue_t", 0);
  const std::string flags = function.passArgument("int", 1);
  const std::string range = function.passArgument("ndrange_t", 2);
  if (blockPosition > kFirstEventArgument) function.passEvents(kFirstEventArgument);

  const std::string record = argumentStructName(block.entry);
  function.prepare(fmt::format("{} __rp_a; ulong __rp_bytes = __rp_static_local_bytes({});", record, block.entry));
  if (block.arguments.empty()) function.prepare("__rp_a.unused = 0;");
  std::string anyEmpty;
  bool assignable = true;
  for (const auto& [position, argument] : llvm::enumerate(block.arguments)) {
    const std::string field = "__rp_a." + fieldName(position);
    if (position >= block.captures.size()) {
      const std::string size = function.passArgument("ulong", blockPosition + 1 + position - block.captures.size());
      // The bound keeps the sum from wrapping round to a size that would be accepted.
      function.prepare(fmt::format(
          "__rp_bytes = (__rp_bytes + 127) & ~127UL; {} = (uint)__rp_bytes; __rp_bytes += min({}, 1UL << 32);", field,
          size));
      anyEmpty += fmt::format("{} == 0 ? __RP_EMPTY_LOCAL : ", size);
    } else if (argument.kind() == ParameterKind::Opaque) {
      function.prepare(fmt::format("{} = {};", field, function.pass("uint", block.captures[position])));
    } else {
      const std::string value = function.pass(argument.type, block.captures[position]);
      const bool asBytes = hasConstMember(argument.type);
      function.prepare(asBytes ? copyBytes("private", "&" + field, value)
                               : fmt::format("{} = {};", field, fieldValue(program, argument, value)));
      assignable &= !asBytes;
    }
  }
  const std::string destination = "__rp_launch_arguments(__rp, &__rp_l)";
  function.write(module, std::to_string(block.entry),
                 fmt::format("{}, {}, {}, {}__rp_bytes", queue, flags, range, anyEmpty),
                 assignable ? fmt::format("*(global {}*){} = __rp_a;", record, destination)
                            : copyBytes("global", destination, "__rp_a"));
}

void lowerEnqueueMarker(Program& program, Module& module, const clang::CallExpr* call) {
  LaunchFunction function(program, call);
  const std::string queue = function.passArgument("queue_t", 0);
  function.passEvents(1);
  function.write(module, "__RP_MARKER", queue + ", 0, ndrange_1D(1), 0", "");
}

}  // namespace reprise::compiler
