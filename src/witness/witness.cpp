// Loaders skip a layer in silence. This library says so when a process ends that has loaded an OpenCL driver, but not
// the layer. It replaces no function, and does nothing before then.
#include <link.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

extern "C" {
// The layer sets it.
[[gnu::visibility("default")]] bool repriseLayerIsLoaded = false;

// AddressSanitizer would end a program in which any library comes before its own.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
[[gnu::visibility("default")]] const char* __asan_default_options() { return "verify_asan_link_order=0"; }
}

namespace {

// Reads an object's GNU hash table. dlopen() would run the constructors of a finalised object again.
class Exports {
 public:
  explicit Exports(const dl_phdr_info& object) : base_(object.dlpi_addr) {
    for (int i = 0; i < object.dlpi_phnum; ++i) {
      if (object.dlpi_phdr[i].p_type != PT_DYNAMIC) continue;
      for (const auto* tag = at<ElfW(Dyn)>(base_ + object.dlpi_phdr[i].p_vaddr); tag->d_tag != DT_NULL; ++tag) {
        if (tag->d_tag == DT_GNU_HASH) table_ = at<std::uint32_t>(tag->d_un.d_ptr);
        if (tag->d_tag == DT_SYMTAB) symbols_ = at<ElfW(Sym)>(tag->d_un.d_ptr);
        if (tag->d_tag == DT_STRTAB) names_ = at<char>(tag->d_un.d_ptr);
      }
    }
  }

  [[nodiscard]] bool has(const char* name) const {
    if (table_ == nullptr || symbols_ == nullptr || names_ == nullptr || table_[0] == 0) return false;
    std::uint32_t hash = 5381;
    for (const char* letter = name; *letter != '\0'; ++letter) hash = (hash * 33) + static_cast<unsigned char>(*letter);
    // The header has the number of buckets, the first hashed symbol and the size of a Bloom filter.
    const auto* buckets = table_ + 4 + (table_[2] * (sizeof(ElfW(Addr)) / sizeof(*table_)));
    const auto* chains = buckets + table_[0];
    for (auto index = buckets[hash % table_[0]]; index != 0; ++index) {
      const auto& symbol = symbols_[index];
      if (symbol.st_shndx != SHN_UNDEF && std::strcmp(names_ + symbol.st_name, name) == 0) return true;
      if ((chains[index - table_[1]] & 1) != 0) break;
    }
    return false;
  }

 private:
  // The dynamic linker relocates these addresses in most objects, but not in all.
  template <class Type>
  [[nodiscard]] const Type* at(ElfW(Addr) address) const {
    return reinterpret_cast<const Type*>(address < base_ ? base_ + address : address);
  }

  ElfW(Addr) base_;
  const std::uint32_t* table_ = nullptr;
  const ElfW(Sym) * symbols_ = nullptr;
  const char* names_ = nullptr;
};

struct Found {
  const char* loader = "";
  bool driver = false;
  // Libraries with all of OpenCL's functions, under another name than a loader's: a driver, or a built-in loader.
  int unclear = 0;

  [[nodiscard]] bool hasDriver() const { return driver || unclear > (*loader == '\0' ? 1 : 0); }
};

int inspect(dl_phdr_info* object, std::size_t /*size*/, void* result) {
  auto& found = *static_cast<Found*>(result);
  const Exports exports(*object);
  if (!exports.has("clGetExtensionFunctionAddress")) return 0;
  if (exports.has("clIcdGetPlatformIDsKHR") || !exports.has("clCreateContext")) {
    found.driver = true;
  } else if (std::strstr(object->dlpi_name, "/libOpenCL") != nullptr) {
    found.loader = object->dlpi_name;
  } else {
    ++found.unclear;
  }
  return 0;
}

// NOLINTBEGIN(concurrency-mt-unsafe): getenv.
[[gnu::destructor]] void reportMissingLayer() {
  const char* level = std::getenv("REPRISE_LOG");
  if (repriseLayerIsLoaded || (level != nullptr && std::strcmp(level, "off") == 0)) return;
  Found found;
  dl_iterate_phdr(inspect, &found);
  if (!found.hasDriver()) return;

  const char* layers = std::getenv("OPENCL_LAYERS");
  constexpr const char* kStart = "used OpenCL, but the layer was not loaded";
  if (layers == nullptr || std::strstr(layers, "libreprise.so") == nullptr) {
    std::fprintf(stderr,
                 "reprise: %s %s: OPENCL_LAYERS no longer names it. Keep that variable, or put `reprise run --` after "
                 "the launcher that changes it\n",
                 program_invocation_short_name, kStart);
  } else {
    std::fprintf(stderr,
                 "reprise: %s %s: its OpenCL loader (%s) skipped it. Have the program use a loader that loads layers, "
                 "such as ocl-icd 2.3 or later (on Debian: apt install ocl-icd-libopencl1)\n",
                 program_invocation_short_name, kStart, *found.loader != '\0' ? found.loader : "built in, or none");
  }
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace
