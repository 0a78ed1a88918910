#include "runtime/programs/binary.hpp"

#include <algorithm>
#include <climits>

#include "driver/api.hpp"
#include "support/hash.hpp"

namespace reprise::runtime {
namespace {

constexpr std::string_view kMagic = "\x89Reprise";
constexpr std::uint64_t kFormatVersion = 1;
constexpr std::size_t kNumberBytes = 8;

[[noreturn]] void refuse(const std::string& why) { throw driver::Error(CL_INVALID_BINARY, "the binary " + why); }

class Writer {
 public:
  template <class... Fields>
  static std::string encode(const Fields&... fields) {
    Writer writer;
    (writer.write(fields), ...);
    return std::move(writer.bytes_);
  }

 private:
  void write(std::uint64_t number) {
    for (std::size_t i = 0; i < kNumberBytes; ++i) bytes_ += static_cast<char>(number >> (CHAR_BIT * i));
  }
  void write(const std::string& text) {
    write(text.size());
    bytes_ += text;
  }
  void write(const SourceFile& file) { bytes_ += encode(file.name, file.text); }
  void write(const SourceUnit& unit) { bytes_ += encode(unit.source, unit.options, unit.headers); }
  template <class Element>
  void write(const std::vector<Element>& list) {
    write(list.size());
    for (const auto& element : list) write(element);
  }

  std::string bytes_;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  template <class... Fields>
  void decode(Fields&... fields) {
    (read(fields), ...);
  }
  std::string_view take(std::uint64_t count) {
    if (count > bytes_.size()) refuse("is cut short");
    const auto taken = bytes_.substr(0, count);
    bytes_.remove_prefix(count);
    return taken;
  }
  [[nodiscard]] bool atEnd() const { return bytes_.empty(); }

 private:
  std::uint64_t number() {
    const auto digits = take(kNumberBytes);
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < kNumberBytes; ++i) {
      value |= std::uint64_t{static_cast<unsigned char>(digits[i])} << (CHAR_BIT * i);
    }
    return value;
  }
  void read(std::uint64_t& value) { value = number(); }
  void read(cl_uint& value) { value = static_cast<cl_uint>(number()); }
  void read(bool& value) { value = number() != 0; }
  void read(std::string& text) { text = take(number()); }
  void read(SourceFile& file) { decode(file.name, file.text); }
  void read(SourceUnit& unit) { decode(unit.source, unit.options, unit.headers); }
  template <class Element>
  void read(std::vector<Element>& list) {
    for (auto count = number(); count != 0; --count) read(list.emplace_back());
  }

  std::string_view bytes_;
};

}  // namespace

std::string encodeBinary(const Binary& binary) {
  const auto& recipe = binary.recipe;
  const auto body = Writer::encode(binary.type, recipe.needsLowering, recipe.units, recipe.savedFiles,
                                   recipe.linkOptions, binary.driverBinary);
  return std::string(kMagic) + Writer::encode(kFormatVersion, digest({body}).hex(), body);
}

bool isOwnBinary(std::string_view bytes) {
  const auto compared = std::min(bytes.size(), kMagic.size());
  std::size_t equal = 0;
  for (std::size_t i = 0; i < compared; ++i) equal += bytes[i] == kMagic[i] ? 1 : 0;
  return 2 * equal > compared;
}

Binary decodeBinary(std::string_view bytes) {
  Reader outer(bytes);
  if (outer.take(kMagic.size()) != kMagic) refuse("is damaged");
  std::uint64_t version = 0;
  outer.decode(version);
  if (version != kFormatVersion) {
    refuse("has format " + std::to_string(version) + ", and this release reads " + std::to_string(kFormatVersion));
  }
  std::string checksum;
  std::string body;
  outer.decode(checksum, body);
  if (checksum != digest({body}).hex()) refuse("is damaged");

  Binary binary;
  auto& recipe = binary.recipe;
  Reader inner(body);
  inner.decode(binary.type, recipe.needsLowering, recipe.units, recipe.savedFiles, recipe.linkOptions,
               binary.driverBinary);
  if (!inner.atEnd() || recipe.units.empty() || recipe.needsLowering != binary.driverBinary.empty()) {
    refuse("is damaged");
  }
  return binary;
}

}  // namespace reprise::runtime
