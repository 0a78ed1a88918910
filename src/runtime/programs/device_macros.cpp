#include "runtime/programs/device_macros.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <functional>
#include <set>

#include "driver/capabilities.hpp"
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

// The specification, or a device query, gives these their values.
bool isStandard(std::string_view name) {
  constexpr std::array<std::string_view, 12> kPrefixes{
      "__OPENCL_", "__opencl_c_", "CL_VERSION_", "__FAST_RELAXED_MATH__", "__FILE__", "__LINE__",
      "__VA_",     "__has_",      "__COUNTER__", "__FUNCTION__",          "__DATE__", "__TIME__"};
  return name == "__IMAGE_SUPPORT__" || name == "__ENDIAN_LITTLE__" ||
         std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

// Such as __NV_CL_C_VERSION and __clang_major__, but not __kernel.
bool isReserved(std::string_view name) {
  return name.size() > 4 && name.starts_with("__") && name != "__attribute__" && name != "__asm__" &&
         name != "__volatile__" && name != "__restrict__" && name != "__inline__" && name != "__func__" &&
         (name.ends_with("__") || std::isupper(static_cast<unsigned char>(name[2])) != 0);
}

// A generous guess, since a name too many does no harm: reserved names anywhere, and names in conditions that do not
// start in lower case (as extensions, and built-ins that a driver renames, do). The program's own macros are left out.
Names namesToProbe(const Recipe& recipe) {
  Names names;
  Names own;
  for (const auto text : recipe.texts()) {
    bool inCondition = false;
    for (const auto& line : split(text, "\r\n")) {
      const auto words = wordsIn(line);
      const auto start = line.find_first_not_of(" \t");
      if (!words.empty() && line[start] == '#') {
        inCondition = words[0].starts_with("if") || words[0].starts_with("elif");
        if (words[0] == "define" && words.size() > 1) own.insert(words[1]);
      }
      for (const auto& word : words) {
        const bool capital = word[0] == '_' || std::isupper(static_cast<unsigned char>(word[0])) != 0;
        if (isReserved(word) || (inCondition && capital)) names.insert(word);
      }
      inCondition = inCondition && line.back() == '\\';
    }
  }
  for (const auto& unit : recipe.units) {
    for (std::size_t i = 0; i < unit.options.size(); ++i) {
      if (!unit.options[i].starts_with("-D")) continue;
      const bool apart = unit.options[i] == "-D" && i + 1 < unit.options.size();
      const auto words = wordsIn(apart ? unit.options[i + 1] : unit.options[i].substr(2));
      if (!words.empty()) own.insert(words.front());
    }
  }
  std::erase_if(names, [&](const std::string& name) { return own.contains(name) || isStandard(name); });
  return names;
}

// Its kernel writes a line, NAME=(EXPANSION), for each name that is defined.
std::string probeSource(const Names& names) {
  std::string source = "#define RP_QUOTE(x) #x\n#define RP_EXPAND(x) RP_QUOTE(x)\nconstant char rp_text[] = \"\\n\"\n";
  for (const auto& name : names) {
    source.append("#ifdef ").append(name).append("\n\"").append(name);
    source.append("=\" RP_EXPAND((").append(name).append(")) \"\\n\"\n#endif\n");
  }
  return source + ";\nkernel void probe(global char* out) {\n  for (uint i = 0; i < sizeof(rp_text) && i < " +
         std::to_string(names.size() * kBytesPerMacro) + "; ++i) out[i] = rp_text[i];\n}\n";
}

std::string probe(const Names& names, cl_context context, cl_device_id device, const std::string& options) {
  const auto source = probeSource(names);
  const auto key = digest({"macros", driver::capabilities(device).identity, options, source});
  if (auto cached = diskCache().find(key)) return std::move(*cached);

  log(LogLevel::Debug, "asking the driver for the macros " + join(names, ", "));
  const auto program = programFromSource(context, source);
  buildInDriver(program.get(), {device}, options);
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

Options deviceMacros(const Recipe& recipe, cl_context context, cl_device_id device, const std::string& driverOptions) {
  const auto names = namesToProbe(recipe);
  Options options;
  if (names.empty()) return options;
  for (const auto& name : names) options.push_back("-U" + name);
  for (const auto& line : split(probe(names, context, device, driverOptions), "\n")) {
    const auto value = line.find("=(") + 2;
    options.push_back("-D" + line.substr(0, value - 1) + line.substr(value, line.size() - value - 1));
  }
  return options;
}

}  // namespace reprise::runtime
