// Names each struct, union and enum that has neither a tag nor a typedef.
#include <fmt/format.h>

#include "compiler/library/library.hpp"

namespace reprise::compiler {

void nameAnonymousTypes(Program& program, Lowering& lowering) {
  if (lowering.version < 200) return;
  SourceText& source = program.source();
  for (const auto* tag : program.all<clang::TagDecl>()) {
    if (tag->hasNameForLinkage() || tag->isFreeStanding() || !tag->isThisDeclarationADefinition()) continue;
    const Span brace = source.span(tag->getBraceRange().getBegin());
    source.replace(brace, fmt::format(" __rp_anonymous_{} {{", brace.begin));
  }
}

}  // namespace reprise::compiler
