// The text of a preprocessed program: its tokens, the user's lines behind it, and edits to it.
#pragma once

#include <clang/Basic/SourceLocation.h>

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace clang {
class LangOptions;
}

namespace reprise::compiler {

// Byte offsets into the text as it was parsed.
struct Span {
  unsigned begin = 0;
  unsigned end = 0;

  [[nodiscard]] bool contains(Span inner) const { return begin <= inner.begin && inner.end <= end; }
};

// A whole directive is one token.
struct Token {
  Span span;
  std::string_view text;

  [[nodiscard]] bool isDirective() const { return text.starts_with('#'); }
};

struct FileLine {
  std::string file;
  std::uint32_t line = 0;
};

// With a line break on either side.
std::string lineDirective(const FileLine& place);

class SourceText {
 public:
  SourceText(const clang::SourceManager& sources, const clang::LangOptions& language);

  // False for what a header declares.
  [[nodiscard]] bool contains(clang::SourceLocation location) const;
  // What comes from the body of a macro, such as NULL, spans the whole use of the macro.
  [[nodiscard]] Span span(clang::SourceRange range) const;
  // Of a statement, a declaration or a TypeLoc.
  template <class Node>
  [[nodiscard]] Span span(const Node* node) const {
    return span(node->getSourceRange());
  }
  [[nodiscard]] clang::SourceLocation location(unsigned offset) const;
  [[nodiscard]] FileLine place(unsigned offset) const;
  [[nodiscard]] std::string_view original(Span span) const { return text_.substr(span.begin, span.end - span.begin); }

  // The first and the last are empty, so that every real token has neighbours.
  [[nodiscard]] std::span<const Token> tokens() const { return tokens_; }
  [[nodiscard]] std::span<const Token> tokens(Span span) const;
  // The first token that starts at or after `offset`, and the last one before that. Both skip directives.
  [[nodiscard]] const Token& tokenFrom(unsigned offset) const;
  [[nodiscard]] const Token& tokenBefore(unsigned offset) const;
  // The bracket that closes `open`.
  [[nodiscard]] const Token& closing(const Token& open) const;
  [[nodiscard]] bool hasToken(std::string_view word) const;

  // Edit the innermost span first: a replacement discards the edits inside it, so build it from text(), which has them
  // applied. #line directives keep the line numbers right.
  void replace(Span span, std::string text);
  void wrap(Span span, const std::string& before, const std::string& after);
  // After earlier insertions at `offset`, and outside any span that begins or ends there.
  void insert(unsigned offset, const std::string& text);
  void append(const std::string& text);

  [[nodiscard]] std::string text(Span span) const;
  template <class Node>
  [[nodiscard]] std::string text(const Node* node) const {
    return text(span(node));
  }
  // For text that moves: it starts with its own #line.
  [[nodiscard]] std::string locatedText(Span span) const;
  [[nodiscard]] bool edited() const { return !edits_.empty(); }
  [[nodiscard]] std::string result() const;

 private:
  // By begin and end, so an insertion sorts before a replacement that starts at the same offset.
  using Edits = std::map<std::pair<unsigned, unsigned>, std::string>;

  [[nodiscard]] std::pair<Edits::const_iterator, Edits::const_iterator> editsWithin(Span span) const;
  [[nodiscard]] std::string render(Span span, Edits::const_iterator first, Edits::const_iterator last) const;

  const clang::SourceManager& sources_;
  const clang::LangOptions& language_;
  std::string_view text_;
  std::vector<Token> tokens_;
  Edits edits_;
};

}  // namespace reprise::compiler
