// The parsers that users' text and bytes reach: examples, then seeded fuzzing. RC_PARAMS="seed=N max_success=N" tries
// other inputs.
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "driver/api.hpp"
#include "runtime/programs/binary.hpp"
#include "support/hash.hpp"
#include "support/settings.hpp"
#include "tests/support/paths.hpp"

namespace reprise {
namespace {

using runtime::Options;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::vector<std::string> kVariables{
#define REPRISE_SETTING(Type, field, flag, variable, fallback, help) variable,
#include "support/settings.def"
#undef REPRISE_SETTING
};

std::size_t below(std::size_t bound) { return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, bound)); }

// Any bytes, among pieces that mean something to the parser.
std::string textWith(const std::vector<std::string>& pieces, std::size_t longest) {
  std::string text;
  for (auto count = below(longest + 1); count != 0; --count) {
    text += below(5) == 0 ? std::string(1, static_cast<char>(below(256))) : pieces[below(pieces.size())];
  }
  return text;
}

// Each of RapidCheck's cases tries several inputs.
void fuzz(int inputs, const std::function<void()>& property) {
  EXPECT_TRUE(rc::check([&] {
    for (int i = 0; i < inputs; ++i) property();
  }));
}

TEST(Settings, HaveDefaultsAndReadEachKindOfValue) {
  const Settings defaults = parseSettings({{"PATH", "/bin"}, {"REPRISE_MEMORY", ""}});
  EXPECT_EQ(defaults.memory, Bytes{256} << 20);
  EXPECT_TRUE(defaults.mode == Mode::Auto && defaults.fuse == Fuse::IfFaster && !defaults.report &&
              defaults.trace.empty());
  EXPECT_THAT(defaults.errors, IsEmpty());

  const Settings chosen = parseSettings({{"REPRISE_MEMORY", "3g"},
                                         {"REPRISE_MODE", "single"},
                                         {"REPRISE_FUSE", "off"},
                                         {"REPRISE_TRACE", "a b.json"},
                                         {"REPRISE_TRACE_EVENTS", "7"}});
  EXPECT_EQ(chosen.memory, Bytes{3} << 30);
  EXPECT_TRUE(chosen.mode == Mode::Single && chosen.fuse == Fuse::Off && chosen.trace == "a b.json" &&
              chosen.traceEvents == 7);
  EXPECT_THAT(chosen.errors, IsEmpty());
  EXPECT_EQ(parseSettings({{"REPRISE_FUSE", "always"}}).fuse, Fuse::Always);
}

TEST(Settings, RefuseABadValueByName) {
  for (const char* value : {"M", "-1", "1.5G", "64MB", " 64M", "16777216T", "18446744073709551616"}) {
    const Settings parsed = parseSettings({{"REPRISE_MEMORY", value}});
    EXPECT_THAT(parsed.errors, ElementsAre(AllOf(HasSubstr("REPRISE_MEMORY"), HasSubstr(value), HasSubstr("64M"))));
    EXPECT_EQ(parsed.memory, Bytes{256} << 20);
  }
  EXPECT_THAT(parseSettings({{"REPRISE_MODE", "wave"}}).errors, ElementsAre(HasSubstr("auto, waves, resident")));
  EXPECT_THAT(parseSettings({{"REPRISE_TRACE_EVENTS", "0"}}).errors, ElementsAre(HasSubstr("from 1")));
}

TEST(Settings, RefuseAMistypedNameAndSayWhatWasMeant) {
  for (const char* name : {"REPRISE_MEMROY", "REPRISE_MEM", "REPRISE_memory", "REPRISE_MEMORY_SIZE"}) {
    EXPECT_THAT(parseSettings({{name, "1M"}}).errors,
                ElementsAre(AllOf(HasSubstr(name), HasSubstr("mean REPRISE_MEMORY?"))));
  }
  const Settings unrelated = parseSettings({{"REPRISE_HOME", "/opt"}});
  EXPECT_THAT(unrelated.errors, IsEmpty());
  EXPECT_THAT(unrelated.strangers, ElementsAre("REPRISE_HOME"));
}

TEST(Settings, AreAllInTheManual) {
  const auto manual = test::readFile(test::sourcePath("docs/settings.md"));
#define REPRISE_SETTING(Type, field, flag, variable, fallback, help) \
  EXPECT_THAT(manual, HasSubstr("| `--" flag "` | `" variable "` | " + std::string(*fallback ? "`" fallback "`" : "")));
#include "support/settings.def"
#undef REPRISE_SETTING
}

TEST(Settings, FuzzedValuesAreTakenOrRefusedByName) {
  fuzz(20, [] {
    const auto& variable = kVariables[below(kVariables.size())];
    const auto value = textWith({"0", "1", "4294967296", "99999", "K", "m", "T", "-", " ", "on", "auto"}, 4);
    const Settings parsed = parseSettings({{variable, value}});
    RC_ASSERT(parsed.errors.size() <= 1U);
    for (const auto& error : parsed.errors) RC_ASSERT(error.starts_with(variable + " is "));
    RC_ASSERT(parseSettings({{"REPRISE_MEMORY", formatBytes(parsed.memory)}}).memory == parsed.memory);
  });
}

TEST(Settings, FuzzedNamesNeverPassInSilence) {
  fuzz(10, [] {
    const auto name = "REPRISE_" + textWith({"MODE", "TRACE", "_", "E", "cache", "SIZE"}, 4);
    const Settings parsed = parseSettings({{name, ""}});
    RC_ASSERT(parsed.errors.size() + parsed.strangers.size() + std::ranges::count(kVariables, name) == 1U);
  });
}

std::string optionText() {
  return textWith({" ", " ", "\t", "\"", "\\", "-D", "-I", "-w", "X=1", "-cl-std=", "-cl-std=CL2.0", "-cl-mad-enable"},
                  12);
}

TEST(BuildOptions, AreSplitAtBlanksOutsideQuotes) {
  EXPECT_THAT(runtime::splitOptions(R"( -I "a b"  -DX=\"y\ z\" -Ic:\d "" )"),
              ElementsAre("-I", "a b", R"(-DX="y z")", R"(-Ic:\d)", ""));
}

TEST(BuildOptions, FuzzedOnesSurviveJoiningAndSplitting) {
  fuzz(10, [] {
    const Options split = runtime::splitOptions(optionText());
    RC_ASSERT(runtime::splitOptions(runtime::joinOptions(split)) == split);
    const Options any{optionText(), optionText()};
    RC_ASSERT(runtime::splitOptions(runtime::joinOptions(any)) == any);
  });
}

TEST(BuildOptions, FuzzedOnesGiveGeneratedCodeNoMacroPathOrLanguage) {
  fuzz(10, [] {
    const auto text = optionText();
    const Options options = runtime::splitOptions(text);
    for (const auto& kept : runtime::codeGenerationOptions(options)) {
      RC_ASSERT(runtime::hasOption(options, kept));
      RC_ASSERT(!kept.starts_with("-D") && !kept.starts_with("-I") && !kept.starts_with("-cl-std="));
    }
    RC_ASSERT(runtime::splitOptions(runtime::withLanguageVersion(text, runtime::kVersion30)).size() == options.size());
  });
}

runtime::Binary anyBinary() {
  const auto text = [] { return textWith({"kernel", std::string(8, '\0'), "\xff\xff"}, 3); };
  const auto files = [&] { return std::vector<SourceFile>(below(3), {text(), text()}); };
  runtime::Binary binary{CL_PROGRAM_BINARY_TYPE_EXECUTABLE, {}, text()};
  binary.programSource.needsLowering = binary.driverBinary.empty();
  binary.programSource.units.resize(1 + below(2));
  for (auto& unit : binary.programSource.units) {
    unit.source = {text(), text()};
    unit.options = Options(below(3), text());
    unit.headers = files();
  }
  binary.programSource.savedFiles = files();
  return binary;
}

// Changes, removes or inserts a few bytes, at or after `from`.
std::string mutated(std::string bytes, std::size_t from) {
  const auto at = from + below(bytes.size() - from);
  return bytes.replace(at, below(4) == 0 ? bytes.size() : below(9),
                       textWith({std::string(4, '\0'), "\xff\xff\xff\xff", "\x01"}, 3));
}

bool isRefused(const std::string& bytes) {
  try {
    runtime::decodeBinary(bytes);
    return false;
  } catch (const driver::Error& error) {
    RC_ASSERT(error.code() == CL_INVALID_BINARY);
    return true;
  }
}

TEST(ProgramBinaries, RoundTripAndAreRefusedAfterAnyDamage) {
  fuzz(1, [] {
    const auto bytes = runtime::encodeBinary(anyBinary());
    RC_ASSERT(runtime::isOwnBinary(bytes));
    RC_ASSERT(runtime::encodeBinary(runtime::decodeBinary(bytes)) == bytes);
    for (int i = 0; i < 20; ++i) {
      const auto damaged = mutated(bytes, 0);
      // Padding after the end is no damage.
      if (!damaged.starts_with(bytes)) RC_ASSERT(isRefused(damaged));
    }
  });
}

// The checksum would stop nearly all inputs at the door, so these get a right one.
TEST(ProgramBinaries, FuzzedBodiesAreReadOrRefused) {
  constexpr std::size_t kChecksumAt = 24, kSizeAt = 56, kBodyAt = 64;
  int read = 0, refused = 0;
  fuzz(1, [&] {
    const auto bytes = runtime::encodeBinary(anyBinary());
    for (int i = 0; i < 20; ++i) {
      auto forged = mutated(bytes, kBodyAt);
      const std::uint64_t size = forged.size() - kBodyAt;
      for (std::size_t byte = 0; byte < sizeof(size); ++byte)
        forged[kSizeAt + byte] = static_cast<char>(size >> 8 * byte);
      forged.replace(kChecksumAt, kSizeAt - kChecksumAt, digest({forged.substr(kBodyAt)}).hex());
      ++(isRefused(forged) ? refused : read);
    }
  });
  EXPECT_GT(read, 10);
  EXPECT_GT(refused, 10);
}

}  // namespace
}  // namespace reprise
