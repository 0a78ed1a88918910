#include "compiler/frontend/shadowed_builtins.hpp"

#include <llvm/ADT/StringSet.h>

namespace reprise::compiler {

void renameShadowedBuiltins(Program& program) {
  SourceText& source = program.source();
  const auto after = [&](const Token& token) -> const Token& {
    return source.tokenFrom(source.closing(token).span.end);
  };
  llvm::StringSet<> defined;
  for (const Token* token = &source.tokenFrom(0); !token->text.empty(); token = &after(*token)) {
    const Token& next = after(*token);
    const bool isDefinition = next.text == "(" && after(next).text == "{";
    if (isDefinition && program.context().Idents.get(token->text).getBuiltinID() != 0) defined.insert(token->text);
  }
  for (const Token& token : source.tokens()) {
    if (defined.contains(token.text)) source.wrap(token.span, "", "__own");
  }
}

}  // namespace reprise::compiler
