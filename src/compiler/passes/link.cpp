// Links by concatenation. External names then resolve only if their types are identical, so a type definition that
// repeats an earlier unit's, token for token, is dropped. All other names with internal linkage are made unique.
#include "compiler/passes/link.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

namespace reprise::compiler {
namespace {

bool isAtFileScope(const Program& unit, const clang::NamedDecl* declaration) {
  return unit.source().contains(declaration->getLocation()) && declaration->isDefinedOutsideFunctionOrMethod() &&
         !llvm::isa<clang::ParmVarDecl, clang::FieldDecl, clang::IndirectFieldDecl>(declaration);
}

// Each unit may have a definition of its own.
bool isPrivate(const clang::NamedDecl* declaration) {
  if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration)) {
    const clang::FunctionDecl* definition = function->getDefinition();
    return !function->isExternallyVisible() ||
           (definition != nullptr && definition->isInlined() && !definition->isInlineDefinitionExternallyVisible());
  }
  const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
  return variable == nullptr || !variable->isExternallyVisible() || variable->getType()->isSamplerT() ||
         variable->getType()->isBlockPointerType();
}

// Tags have a name space of their own.
std::string keyOf(const clang::NamedDecl* declaration) {
  return (llvm::isa<clang::TagDecl>(declaration) ? "tag " : "") + declaration->getNameAsString();
}

class Linker {
 public:
  explicit Linker(const std::vector<std::unique_ptr<Program>>& units) {
    for (const auto& unit : units) {
      for (const auto& [declaration, span] : unit->nameReferences()) {
        if (isAtFileScope(*unit, declaration) && !isPrivate(declaration)) taken_.insert(keyOf(declaration));
      }
    }
  }

  std::string add(Program& unit) {
    SourceText& source = unit.source();
    std::map<unsigned, std::vector<NameReference>> referencesByDeclaration;
    for (const NameReference& reference : unit.nameReferences()) {
      if (isAtFileScope(unit, reference.declaration) && isPrivate(reference.declaration)) {
        referencesByDeclaration[unit.topLevelAt(reference.span.begin).begin].push_back(reference);
      }
    }
    const std::map<unsigned, Definition> definitions = typeDefinitions(unit);
    names_.clear();
    for (const auto& [begin, references] : referencesByDeclaration) {
      const auto definition = definitions.find(begin);
      const bool definesTypes = definition != definitions.end();
      const bool known = definesTypes && adoptEarlier(unit, definition->second, references);
      for (const auto& [declaration, span] : references) source.replace(span, nameOf(declaration));
      if (known) source.replace(unit.topLevelAt(begin), " ");
    }
    ++unitNumber_;
    return source.result() + "\n#pragma OPENCL FP_CONTRACT DEFAULT\n";
  }

 private:
  // A file-scope declaration that declares types and nothing else.
  struct Definition {
    Span span;
    bool hasBody = false;  // Others may be repeated.
  };

  static std::map<unsigned, Definition> typeDefinitions(const Program& unit) {
    std::map<unsigned, Definition> definitions;
    std::set<unsigned> others;
    for (const auto* declaration : unit.all<clang::NamedDecl>()) {
      if (!isAtFileScope(unit, declaration)) continue;
      const Span span = unit.topLevelAt(unit.source().span(declaration->getLocation()).begin);
      if (llvm::isa<clang::VarDecl, clang::FunctionDecl>(declaration)) others.insert(span.begin);
      const auto* tag = llvm::dyn_cast<clang::TagDecl>(declaration);
      definitions[span.begin].span = span;
      definitions[span.begin].hasBody |= tag != nullptr && tag->isThisDeclarationADefinition();
    }
    for (const unsigned begin : others) definitions.erase(begin);
    return definitions;
  }

  // Gives the definition's new names the spelling that they have in an equal, earlier one, if there is one.
  bool adoptEarlier(const Program& unit, const Definition& definition, const std::vector<NameReference>& references) {
    std::map<unsigned, std::string> knownNames;
    for (const auto& [declaration, span] : references) {
      if (names_.contains(declaration)) knownNames[span.begin] = names_[declaration];
    }
    std::string words;
    for (const Token& token : unit.source().tokens(definition.span)) {
      if (token.isDirective()) continue;
      words += (knownNames.contains(token.span.begin) ? knownNames[token.span.begin] : std::string(token.text)) + " ";
    }
    const auto [earlier, added] = definitions_.try_emplace(words);
    for (const auto& [declaration, span] : references) {
      if (added) {
        earlier->second[keyOf(declaration)] = nameOf(declaration);
      } else {
        names_.try_emplace(declaration, earlier->second[keyOf(declaration)]);
      }
    }
    return !added && definition.hasBody;
  }

  const std::string& nameOf(const clang::NamedDecl* declaration) {
    const auto [found, added] = names_.try_emplace(declaration, declaration->getNameAsString());
    // A struct that a unit only points to is the one that another unit defines.
    const auto* tag = llvm::dyn_cast<clang::TagDecl>(declaration);
    const bool incomplete = tag != nullptr && tag->getDefinition() == nullptr;
    if (added && !incomplete && !taken_.insert(keyOf(declaration)).second) {
      found->second = fmt::format("__rp_u{}_{}", unitNumber_, found->second);
    }
    return found->second;
  }

  std::set<std::string> taken_;
  std::map<std::string, std::map<std::string, std::string>> definitions_;  // A definition's tokens -> its new names.
  std::map<const clang::NamedDecl*, std::string> names_;                   // In the current unit.
  unsigned unitNumber_ = 0;
};

}  // namespace

std::string linkUnits(const std::vector<std::unique_ptr<Program>>& units) {
  Linker linker(units);
  std::string text;
  for (const auto& unit : units) text += linker.add(*unit);
  return text;
}

}  // namespace reprise::compiler
