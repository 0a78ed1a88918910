#include "runtime/programs/binary.hpp"

#include <algorithm>

#include "driver/api.hpp"
#include "runtime/programs/encoding.hpp"
#include "support/hash.hpp"

namespace reprise::runtime {
namespace {

constexpr std::string_view kMagic = "\x89Reprise";
constexpr std::uint64_t kFormatVersion = 1;

[[noreturn]] void refuse(const std::string& why) { throw driver::Error(CL_INVALID_BINARY, "the binary " + why); }

}  // namespace

std::string encodeBinary(const Binary& binary) {
  const auto& programSource = binary.programSource;
  const auto body = Writer::encode(binary.type, programSource.needsLowering, programSource.units,
                                   programSource.savedFiles, programSource.linkOptions, binary.driverBinary);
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
  auto& programSource = binary.programSource;
  Reader inner(body);
  inner.decode(binary.type, programSource.needsLowering, programSource.units, programSource.savedFiles,
               programSource.linkOptions, binary.driverBinary);
  if (!inner.atEnd() || programSource.units.empty() || programSource.needsLowering != binary.driverBinary.empty()) {
    refuse("is damaged");
  }
  return binary;
}

}  // namespace reprise::runtime
