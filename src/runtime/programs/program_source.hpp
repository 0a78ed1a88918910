// All that the user gave for one program, and so all that is needed to build it again.
#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "module/compile_request.hpp"
#include "runtime/programs/options.hpp"

namespace reprise::runtime {

struct ProgramSource {
  std::vector<SourceUnit> units;
  std::vector<SourceFile> savedFiles;  // What #include read from disk, as it was at the time.
  Options linkOptions;
  bool needsLowering = false;  // The driver gets generated source in place of this.

  // The highest of the units', or kOtherLanguage if one has that.
  [[nodiscard]] unsigned version() const;
  [[nodiscard]] bool anyUnitHas(std::string_view option) const;
  // Sources, headers and options.
  [[nodiscard]] std::vector<std::string_view> texts() const;
  // Whether any of the texts holds `word`, even in a comment or as part of another word.
  [[nodiscard]] bool mentions(std::string_view word) const;
  // Whether any text holds an #include, even in a comment.
  [[nodiscard]] bool hasIncludes() const;
  [[nodiscard]] std::uint64_t identity(cl_device_id device) const;

  // Adds the files that are not saved yet, and says whether there were any.
  bool save(const std::vector<SourceFile>& files);
};

}  // namespace reprise::runtime
