#include "compiler/frontend/source_text.hpp"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>
#include <stdexcept>

namespace reprise::compiler {
namespace {

std::vector<Token> tokenise(std::string_view text, const clang::SourceManager& sources,
                            const clang::LangOptions& language) {
  std::vector<Token> tokens(1);
  const clang::FileID file = sources.getMainFileID();
  clang::Lexer lexer(file, sources.getBufferOrFake(file), sources, language);
  clang::Token token{};
  for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof); lexer.LexFromRawLexer(token)) {
    const unsigned end = sources.getFileOffset(token.getEndLoc());
    unsigned begin = sources.getFileOffset(token.getLocation());
    if (tokens.back().isDirective() && !token.isAtStartOfLine()) {
      begin = tokens.back().span.begin;
      tokens.pop_back();
    }
    tokens.push_back({{begin, end}, text.substr(begin, end - begin)});
  }
  const auto size = static_cast<unsigned>(text.size());
  tokens.push_back({{size, size}, {}});
  return tokens;
}

}  // namespace

std::string lineDirective(const FileLine& place) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  stream << "\n#line " << place.line << " \"";
  stream.write_escaped(place.file) << "\"\n";
  return text;
}

SourceText::SourceText(const clang::SourceManager& sources, const clang::LangOptions& language)
    : sources_(sources),
      language_(language),
      text_(sources.getBufferData(sources.getMainFileID())),
      tokens_(tokenise(text_, sources, language)) {}

bool SourceText::contains(clang::SourceLocation location) const {
  return location.isValid() && sources_.isWrittenInMainFile(sources_.getFileLoc(location));
}

Span SourceText::span(clang::SourceRange range) const {
  clang::SourceLocation last = range.getEnd();
  while (last.isMacroID()) {
    last = sources_.isMacroArgExpansion(last) ? sources_.getImmediateSpellingLoc(last)
                                              : sources_.getImmediateExpansionRange(last).getEnd();
  }
  if (!contains(range.getBegin()) || !contains(last)) throw std::logic_error("a range lies outside the program");
  return {sources_.getFileOffset(sources_.getFileLoc(range.getBegin())),
          sources_.getFileOffset(last) + clang::Lexer::MeasureTokenLength(last, sources_, language_)};
}

clang::SourceLocation SourceText::location(unsigned offset) const {
  return sources_.getComposedLoc(sources_.getMainFileID(), offset);
}

FileLine SourceText::place(unsigned offset) const {
  const clang::PresumedLoc place = sources_.getPresumedLoc(location(offset));
  return {place.getFilename(), place.getLine()};
}

std::span<const Token> SourceText::tokens(Span span) const {
  const auto from = [&](unsigned offset) {
    return std::partition_point(tokens_.begin() + 1, tokens_.end() - 1,
                                [&](const Token& token) { return token.span.begin < offset; });
  };
  return {from(span.begin), from(span.end)};
}

const Token& SourceText::tokenFrom(unsigned offset) const {
  const Token* token = tokens({offset, offset}).data();
  while (token->isDirective()) ++token;
  return *token;
}

const Token& SourceText::tokenBefore(unsigned offset) const {
  const Token* token = tokens({offset, offset}).data() - 1;
  while (token->isDirective()) --token;
  return *token;
}

const Token& SourceText::closing(const Token& open) const {
  int depth = 0;
  for (const Token* token = &open; !token->text.empty(); ++token) {
    if (token->text == "(" || token->text == "[" || token->text == "{") ++depth;
    if (token->text == ")" || token->text == "]" || token->text == "}") --depth;
    if (depth == 0) return *token;
  }
  return tokens_.back();
}

bool SourceText::hasToken(std::string_view word) const {
  return std::ranges::any_of(tokens_, [&](const Token& token) { return token.text == word; });
}

auto SourceText::editsWithin(Span span) const -> std::pair<Edits::const_iterator, Edits::const_iterator> {
  const auto first = edits_.upper_bound({span.begin, span.begin});
  const auto last = span.begin == span.end ? first : edits_.lower_bound({span.end, span.end});
  const auto reachesPast = [&](Edits::const_iterator next, unsigned offset) {
    return next != edits_.begin() && std::prev(next)->first.second > offset;
  };
  if (reachesPast(first, span.begin) || reachesPast(last, span.end)) {
    throw std::logic_error("edits overlap at line " + std::to_string(place(span.begin).line));
  }
  return {first, last};
}

void SourceText::replace(Span span, std::string text) {
  const auto [first, last] = editsWithin(span);
  edits_.erase(first, last);
  edits_[{span.begin, span.end}] = std::move(text);
}

void SourceText::wrap(Span span, const std::string& before, const std::string& after) {
  replace(span, before + text(span) + after);
}

void SourceText::insert(unsigned offset, const std::string& text) {
  std::ignore = editsWithin({offset, offset});
  if (!text.empty()) edits_[{offset, offset}] += text;
}

void SourceText::append(const std::string& text) { insert(tokens_.back().span.end, text); }

std::string SourceText::render(Span span, Edits::const_iterator first, Edits::const_iterator last) const {
  std::string result;
  unsigned done = span.begin;
  for (; first != last; ++first) {
    const auto [begin, end] = first->first;
    result += original({done, begin});
    result += first->second;
    const bool movesLines =
        first->second.find('\n') != std::string::npos || original({begin, end}).find('\n') != std::string::npos;
    if (movesLines) result += lineDirective(place(end));
    done = end;
  }
  return result += original({done, span.end});
}

std::string SourceText::text(Span span) const {
  const auto [first, last] = editsWithin(span);
  return render(span, first, last);
}

std::string SourceText::locatedText(Span span) const { return lineDirective(place(span.begin)) + text(span); }

std::string SourceText::result() const { return render({0, tokens_.back().span.end}, edits_.begin(), edits_.end()); }

}  // namespace reprise::compiler
