// Values as bytes. A number has 8 bytes, the lowest first; a string or a list starts with its length; a struct is the
// members that fieldsOf() lists. Released program binaries depend on this layout.
#pragma once

#include <climits>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "driver/api.hpp"
#include "module/compile_request.hpp"

namespace reprise::runtime {

template <class Value, class Type>
concept MaybeConst = std::same_as<std::remove_const_t<Value>, Type>;

auto fieldsOf(MaybeConst<SourceFile> auto& file) { return std::tie(file.name, file.text); }
auto fieldsOf(MaybeConst<SourceUnit> auto& unit) { return std::tie(unit.source, unit.options, unit.headers); }

constexpr std::size_t kNumberBytes = 8;

class Writer {
 public:
  template <class... Fields>
  static std::string encode(const Fields&... fields) {
    Writer writer;
    (writer.write(fields), ...);
    return std::move(writer.bytes_);
  }

 private:
  template <class Value>
  void write(const Value& value) {
    if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
      const auto number = static_cast<std::uint64_t>(value);
      for (std::size_t i = 0; i < kNumberBytes; ++i) bytes_ += static_cast<char>(number >> (CHAR_BIT * i));
    } else {
      std::apply([this](const auto&... fields) { (this->write(fields), ...); }, fieldsOf(value));
    }
  }
  void write(const std::string& text) {
    write(text.size());
    bytes_ += text;
  }
  template <class Element>
  void write(const std::vector<Element>& list) {
    write(list.size());
    for (const auto& element : list) write(element);
  }

  std::string bytes_;
};

// Throws driver::Error(CL_INVALID_BINARY) if the bytes end too soon.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  template <class... Fields>
  void decode(Fields&... fields) {
    (read(fields), ...);
  }
  std::string_view take(std::uint64_t count) {
    driver::require(count <= bytes_.size(), CL_INVALID_BINARY, "the binary is cut short");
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
  template <class Value>
  void read(Value& value) {
    if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
      value = static_cast<Value>(number());
    } else {
      std::apply([this](auto&... fields) { (this->read(fields), ...); }, fieldsOf(value));
    }
  }
  void read(std::string& text) { text = take(number()); }
  template <class Element>
  void read(std::vector<Element>& list) {
    for (auto count = number(); count != 0; --count) read(list.emplace_back());
  }

  std::string_view bytes_;
};

}  // namespace reprise::runtime
