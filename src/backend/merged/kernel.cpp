#include "backend/merged/kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "driver/calls.hpp"
#include "executor/generator.hpp"
#include "runtime/objects/memory.hpp"
#include "runtime/programs/compile_service.hpp"
#include "support/log.hpp"

namespace reprise::backend::merged {
namespace {

constexpr const char* kKernelName = "__rp_merged";

// The first parameter is a struct of 64-bit words: these two, a start and a length for each array, and a count and the
// scalars for each launch. A pointer for each array follows it.
constexpr std::size_t kCountWord = 0;
constexpr std::size_t kZeroWord = 1;
constexpr std::size_t kFirstArrayWord = 2;

// On a CPU, a work-group is one thread's task.
constexpr std::uint64_t kFewestElementsInTask = 1 << 14;
constexpr std::uint64_t kTasksPerCore = 4;

std::size_t groupSizeOn(const executor::ExecutorLayout& layout) {
  return layout.traits.lanes == 1 ? 1 : layout.usualGroup;
}

class SourceWriter {
 public:
  SourceWriter(const executor::ExecutorLayout& layout, const Shape& shape)
      : layout_(layout), shape_(shape), word_(kFirstArrayWord + 2 * shape.arrays.size()) {}

  std::string write() && {
    for (std::size_t array = 0; array < shape_.arrays.size(); ++array) declare(array);
    for (const auto& launch : shape_.launches) call(launch);
    std::string parameters;
    for (std::size_t array = 0; array < shape_.arrays.size(); ++array) {
      parameters += fmt::format(", global uchar* buffer_{}", array);
      if (shape_.stored[array]) stores_ += fmt::format("if (changed_{0}) array_{0}[i] = value_{0};\n", array);
    }
    return fmt::format(
        "#line 1 \"reprise/merged.cl\"\n{}"
        "typedef struct {{ ulong at[{}]; }} __rp_merged_words;\n"
        "kernel void {}(const __rp_merged_words words{}) {{\n"
        "const ulong count = words.at[{}];\nconst uint zero = words.at[{}];\n{}{} {{\n{}{}{}}}\n}}\n",
        bitTypes(), word_, kKernelName, parameters, kCountWord, kZeroWord, pointers_, loop(), loads_, calls_, stores_);
  }

 private:
  static std::string bitTypes() {
    std::string text;
    std::size_t bytes = 1;
    for (const char* type : {"uchar", "ushort", "uint", "ulong", "uint4"}) {
      text +=
          fmt::format("typedef {} __attribute__((may_alias)) __rp_bits_{};\n", type, std::exchange(bytes, 2 * bytes));
    }
    return text;
  }

  [[nodiscard]] std::string loop() const {
    if (layout_.traits.lanes != 1) return "const size_t i = get_global_id(0);\nif (i < count)";
    const bool sharesMemory = std::ranges::any_of(
        shape_.launches, [&](const auto& launch) { return layout_.entries[launch.entry].entry->usesPrivateMemory; });
    return fmt::format(
        "const ulong each = (count / get_global_size(0) | 63) + 1, first = get_global_id(0) * each;\n"
        "const ulong end = min(first + each, count);\n{}\nfor (ulong i = first; i < end; ++i)",
        sharesMemory ? "" : "__RP_INDEPENDENT_ITERATIONS");
  }

  void declare(std::size_t array) {
    const auto bytes = shape_.arrays[array].elementBytes;
    if (bytes == 0) return;
    pointers_ +=
        fmt::format("global __rp_bits_{0}* const array_{1} = (global __rp_bits_{0}*)(buffer_{1} + words.at[{2}]);\n",
                    bytes, array, kFirstArrayWord + 2 * array);
    loads_ += fmt::format("__rp_bits_{0} value_{1} = 0; bool changed_{1} = false;\n", bytes, array);
  }

  // The loads stand together at the top, but for one that a launch has probably made needless.
  void load(std::size_t array) {
    if (isLoaded_[array]) return;
    const auto inside =
        shape_.arrays[array].isShort ? fmt::format("i < words.at[{}]", kFirstArrayWord + 2 * array + 1) : "true";
    (isWritten_[array] ? calls_ : loads_) +=
        fmt::format("if (!changed_{0} && {1}) value_{0} = array_{0}[i];\n", array, inside);
    isLoaded_[array] = true;
  }

  std::string argumentWords(const Entry& entry, const Shape::Launch& launch) {
    std::vector<std::string> words((entry.argumentBytes + 7) / 8, "0");
    for (const auto offset : scalarWordsOf(entry)) words[offset / 8] = fmt::format("words.at[{}]", word_++);
    for (std::size_t parameter = 0; parameter < launch.arrays.size(); ++parameter) {
      if (launch.arrays[parameter] == Shape::kNoArray) continue;
      words[entry.parameters[parameter].offset / 8] = fmt::format("(ulong)buffer_{}", launch.arrays[parameter]);
    }
    return fmt::format("{}", fmt::join(words, ", "));
  }

  // Each operand passes through a zero of its own that the compiler cannot know. So that cannot contract, share or
  // fold an operation across launches, and each launch rounds as it does alone.
  void call(const Shape::Launch& launch) {
    const auto& member = layout_.entries[launch.entry];
    const auto& operands = member.entry->elementWise.operands;
    std::string before, after;
    for (std::size_t k = 0; k < operands.size(); ++k) {
      const auto array = launch.arrays[operands[k].parameter];
      const auto bits = fmt::format("*(private __rp_bits_{}*)&e.value_{}", operands[k].bytes, k);
      if (operands[k].reads) load(array);
      before += fmt::format("{} = value_{} ^ (__rp_bits_{})(zero * {}U); e.written_{} = false;\n", bits, array,
                            operands[k].bytes, zeros_ += 2, k);
      if (operands[k].writes) {
        after += fmt::format("if (e.written_{0}) value_{1} = {2}, changed_{1} = true;\n", k, array, bits);
      }
    }
    for (const auto& operand : operands) {
      if (operand.writes) isWritten_.set(launch.arrays[operand.parameter]);
    }
    const auto guard = launch.isShort ? fmt::format("if (i < words.at[{}]) ", word_) : "";
    ++word_;
    calls_ += fmt::format(
        "{0}{{\nconst union {{ ulong words[{1}]; {2}arguments_{3} arguments; }} given = {{{{{4}}}}};\n"
        "{2}elements_{3} e;\n{5}{2}element_{3}(0, &given.arguments, i, &e);\n{6}}}\n",
        guard, (member.entry->argumentBytes + 7) / 8, member.module->prefix, member.index,
        argumentWords(*member.entry, launch), before, after);
  }

  const executor::ExecutorLayout& layout_;
  const Shape& shape_;
  std::size_t word_;
  std::uint32_t zeros_ = 1;
  std::bitset<kMostArrays> isLoaded_;
  std::bitset<kMostArrays> isWritten_;
  std::string pointers_;
  std::string loads_;
  std::string calls_;
  std::string stores_;
};

std::vector<std::uint64_t> wordsFor(const executor::ExecutorLayout& layout, const Chain& chain, std::size_t length) {
  std::vector<std::uint64_t> words{chain.elements(length), 0};
  for (const auto& array : std::span(chain.arrays()).first(chain.links()[length - 1].arraysSoFar)) {
    words.insert(words.end(), {array.start, array.length()});
  }
  std::vector<std::uint64_t> fields;
  for (const auto& link : std::span(chain.links()).first(length)) {
    const auto& entry = *layout.entries[link.entry].entry;
    fields.assign((entry.argumentBytes + 7) / 8, 0);
    writeArguments(entry, link.launch->arguments, reinterpret_cast<std::byte*>(fields.data()),
                   [](std::size_t, std::byte*) {});
    words.push_back(link.count);
    for (const auto offset : scalarWordsOf(entry)) words.push_back(fields[offset / 8]);
  }
  return words;
}

}  // namespace

std::string generateSource(const executor::ExecutorLayout& layout, const Shape& shape) {
  return executor::generateSource(layout.modules, layout.traits, {}) + SourceWriter(layout, shape).write();
}

Kernel::Kernel(cl_context context, cl_device_id device, const Fusion& fusion, const executor::ExecutorLayout& layout,
               const Shape& shape) {
  const auto program = runtime::buildOptional(context, device, generateSource(layout, shape), fusion.options,
                                              {{kKernelName, groupSizeOn(layout), 1}});
  kernel_ = driver::createKernel(program.get(), kKernelName);
  log(LogLevel::Debug, fmt::format("there is a kernel for {} launches that stores {} of its {} arrays",
                                   shape.launches.size(), shape.stored.count(), shape.arrays.size()));
}

void Kernel::enqueue(const executor::ExecutorLayout& layout, const Chain& chain, std::size_t length,
                     cl_command_queue queue, cl_event* event) const {
  const auto words = wordsFor(layout, chain, length);
  const auto count = words[kCountWord];
  const std::size_t group = groupSizeOn(layout);
  const std::size_t items = group == 1 ? std::clamp<std::uint64_t>(count / kFewestElementsInTask, 1,
                                                                   kTasksPerCore * layout.traits.computeUnits)
                                       : executor::roundUp(count, group);

  const std::lock_guard lock(mutex_);
  auto* const kernel = kernel_.get();
  driver::check(driver::api().clSetKernelArg(kernel, 0, std::span(words).size_bytes(), words.data()), "clSetKernelArg");
  for (std::size_t array = 0; array < chain.links()[length - 1].arraysSoFar; ++array) {
    driver::setArgument(kernel, 1 + array, chain.arrays()[array].memory->handle());
  }
  driver::check(driver::api().clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &group, 0, nullptr, event),
                "clEnqueueNDRangeKernel");
}

}  // namespace reprise::backend::merged
