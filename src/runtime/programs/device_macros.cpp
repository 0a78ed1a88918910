#include "runtime/programs/device_macros.hpp"

#include <algorithm>
#include <cctype>
#include <functional>
#include <set>
#include <span>

#include "driver/capabilities.hpp"
#include "runtime/programs/compile_service.hpp"
#include "runtime/programs/driver_program.hpp"
#include "support/disk_cache.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace reprise::runtime {
namespace {

using Names = std::set<std::string>;

constexpr std::size_t kBytesPerMacro = 1024;

bool isWordLetter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

std::vector<std::string> wordsIn(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace_if(spaced, std::not_fn(isWordLetter), ' ');
  return split(spaced, " ");
}

bool startsWithAny(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

bool startsWithDigit(std::string_view word) { return std::isdigit(static_cast<unsigned char>(word[0])) != 0; }
bool startsInLowerCase(std::string_view word) { return std::islower(static_cast<unsigned char>(word[0])) != 0; }

// The preprocessor itself gives these their meaning.
bool isPreprocessorWord(std::string_view name) {
  return name == "defined" || name == "_Pragma" ||
         startsWithAny(name, {"__FILE_", "__BASE_FILE__", "__LINE__", "__VA_", "__has_", "__is_", "__COUNTER__",
                              "__FUNCTION__", "__DATE__", "__TIME", "__INCLUDE_LEVEL__"});
}

// The specification, or one of the layer's device queries, gives these their values.
bool isStandard(std::string_view name) {
  return startsWithAny(name, {"__OPENCL_", "__opencl_c_", "CL_VERSION_", "__FAST_RELAXED_MATH__", "__IMAGE_SUPPORT__",
                              "__ENDIAN_LITTLE__"});
}

// Such as __clang_major__, but not __kernel.
bool isReserved(std::string_view name) {
  return name.size() > 4 && name.starts_with("__") && name != "__attribute__" && name != "__asm__" &&
         name != "__volatile__" && name != "__restrict__" && name != "__inline__" && name != "__func__" &&
         (name.ends_with("__") || std::isupper(static_cast<unsigned char>(name[2])) != 0);
}

// The names in a program's text that a driver may have defined. A name too many does no harm.
struct Candidates {
  Names tested;    // Any name in a condition. Some drivers make macros of built-in functions.
  Names used;      // Reserved names, extensions and features, wherever they stand.
  Names inMacros;  // Capitalised names in the program's macros, which a condition may expand.
  Names defined;   // By the program's own #define.

  void addWords(std::span<const std::string> words, bool inCondition, bool inMacro) {
    for (const auto& word : words) {
      if (startsWithDigit(word)) continue;
      if (inCondition) tested.insert(word);
      if (isReserved(word) || startsWithAny(word, {"cl_khr_", "cl_ext_", "__opencl_c_"})) used.insert(word);
      if (inMacro && !startsInLowerCase(word) && !word.starts_with("__")) inMacros.insert(word);
    }
  }

  void addText(std::string_view text) {
    std::string directive;
    for (const auto& line : split(text, "\r\n")) {
      auto words = wordsIn(line);
      if (directive.empty() && !words.empty() && line[line.find_first_not_of(" \t")] == '#') {
        directive = words.front();
        const bool defines = directive == "define" && words.size() > 1;
        if (defines) defined.insert(words[1]);
        words.erase(words.begin(), words.begin() + (defines ? 2 : 1));
      }
      if (directive != "pragma") addWords(words, startsWithAny(directive, {"if", "elif"}), directive == "define");
      if (line.back() != '\\') directive.clear();
    }
  }
};

Names namesToProbe(const ProgramSource& programSource, Language language) {
  Candidates found;
  for (const auto text : programSource.texts()) found.addText(text);
  Names fromOptions;
  for (const auto& unit : programSource.units) {
    for (std::size_t i = 0; i < unit.options.size(); ++i) {
      if (!unit.options[i].starts_with("-D")) continue;
      const bool apart = unit.options[i] == "-D" && i + 1 < unit.options.size();
      const auto words = wordsIn(apart ? unit.options[i + 1] : unit.options[i].substr(2));
      if (words.empty()) continue;
      if (programSource.units.size() == 1) fromOptions.insert(words.front());
      found.addWords(std::span(words).subspan(1), false, true);
    }
  }

  Names names = found.used;
  if (language == Language::Driver && !found.tested.empty()) names.merge(found.inMacros);
  names.merge(found.tested);
  std::erase_if(names, [&](const std::string& name) {
    if (isPreprocessorWord(name) || fromOptions.contains(name)) return true;
    // A probe delays clBuildProgram, so an include guard alone does not get one there.
    return language == Language::Layer &&
           (isStandard(name) || (found.defined.contains(name) && !startsInLowerCase(name)));
  });
  return names;
}

// An expansion such as `_cl_sqrt` means something only to the driver. The name then stands for itself, so it counts as
// defined and reaches the driver unchanged.
std::string defineOption(const std::string& name, const std::string& expansion) {
  const bool isNumber = std::ranges::all_of(wordsIn(expansion), startsWithDigit);
  return "-D" + name + "=" + (isNumber || isReserved(name) ? expansion : name);
}

// Its kernel writes a line, NAME=(EXPANSION), for each name that is defined.
std::string probeSource(const Names& names) {
  std::string source = "#define RP_QUOTE(x) #x\n#define RP_EXPAND(x) RP_QUOTE(x)\nconstant char rp_text[] = \"\\n\"\n";
  for (const auto& name : names) {
    source.append("#ifdef ").append(name).append("\n\"").append(name);
    source.append("=\" RP_EXPAND((").append(name).append(")) \"\\n\"\n#endif\n");
  }
  return source +
         ";\nkernel void probe(global char* out) {\n  if (!out) return;\n  for (uint i = 0; i < sizeof(rp_text) && i "
         "< " +
         std::to_string(names.size() * kBytesPerMacro) + "; ++i) out[i] = rp_text[i];\n}\n";
}

std::string probe(const Names& names, cl_context context, cl_device_id device, const std::string& options,
                  bool isOptional) {
  const auto source = probeSource(names);
  const auto key = digest({"macros", driver::capabilities(device).identity, options, source});
  if (auto cached = diskCache().find(key)) return std::move(*cached);

  log(LogLevel::Debug, "asking the driver for the macros " + join(names, ", "));
  const auto program = isOptional ? buildOptional(context, device, source, options, {{"probe", 1, 1}})
                                  : programFromSource(context, source);
  if (!isOptional) buildInDriver(program.get(), {device}, options);
  const auto bytes = names.size() * kBytesPerMacro;
  cl_int status = CL_SUCCESS;
  const auto buffer =
      driver::Memory::adopt(driver::api().clCreateBuffer(context, CL_MEM_WRITE_ONLY, bytes, nullptr, &status));
  driver::check(status, "clCreateBuffer");
  auto text = runOnce(context, device, program.get(), "probe", buffer.get(), bytes);
  text.resize(std::min(text.find('\0'), text.size()));
  diskCache().store(key, text);
  return text;
}

}  // namespace

Options deviceMacros(const ProgramSource& programSource, Language language, cl_context context, cl_device_id device,
                     const std::string& driverOptions) {
  const auto names = namesToProbe(programSource, language);
  Options options;
  if (names.empty()) return options;
  for (const auto& name : names) options.push_back("-U" + name);
  const bool forFusion = language == Language::Driver && !programSource.needsLowering;
  for (const auto& line : split(probe(names, context, device, driverOptions, forFusion), "\n")) {
    const auto value = line.find("=(") + 2;
    options.push_back(defineOption(line.substr(0, value - 2), line.substr(value, line.size() - value - 1)));
  }
  return options;
}

}  // namespace reprise::runtime
