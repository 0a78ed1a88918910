#include "runtime/programs/known_binaries.hpp"

#include <set>

#include "driver/capabilities.hpp"
#include "support/disk_cache.hpp"
#include "support/log.hpp"

namespace reprise::runtime {
namespace {

// An entry is the layer's container, with this in place of the driver's binary.
constexpr const char* kOmitted = "-";

// Zeros at the end do not count: drivers pad binaries, and applications add or drop the terminator of one that is text.
Digest sourceKey(cl_device_id device, std::string_view driverBinary) {
  const auto unpadded = driverBinary.substr(0, driverBinary.find_last_not_of('\0') + 1);
  return digest({"source of a binary", driver::capabilities(device).identity, unpadded});
}

// Nothing for an empty entry, or one in a later release's format.
std::optional<Binary> decodeEntry(const std::string& entry) try {
  return decodeBinary(entry);
} catch (const driver::Error&) {
  return std::nullopt;
}

std::set<std::string> mathsOptions(const ProgramSource& programSource) {
  std::set<std::string> all;
  const auto add = [&](const Options& options) {
    for (const auto& option : codeGenerationOptions(options)) all.insert(option);
  };
  for (const auto& unit : programSource.units) add(unit.options);
  add(programSource.linkOptions);
  return all;
}

}  // namespace

// Any of the sources that give one binary will do, unless their options allow the compiler different things. Then
// nothing tells which the application has asked for, and an empty entry says so.
void rememberSource(cl_device_id device, const Binary& binary) {
  const auto key = sourceKey(device, binary.driverBinary);
  auto entry = encodeBinary({binary.type, binary.programSource, kOmitted});
  if (const auto earlier = diskCache().find(key)) {
    if (*earlier == entry || earlier->empty()) return;
    const auto other = decodeEntry(*earlier);
    if (other && mathsOptions(other->programSource) != mathsOptions(binary.programSource)) entry.clear();
  }
  diskCache().store(key, entry);
}

std::optional<Binary> recallSource(cl_device_id device, std::string_view driverBinary) {
  const auto entry = diskCache().find(sourceKey(device, driverBinary));
  auto binary = entry ? decodeEntry(*entry) : std::nullopt;
  if (binary) binary->driverBinary = driverBinary;
  log(LogLevel::Debug, binary ? "the cache has the source of a binary" : "the cache has no source for a binary");
  return binary;
}

}  // namespace reprise::runtime
