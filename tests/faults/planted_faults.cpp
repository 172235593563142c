// Built with the two faults that CMakeLists.txt plants. The Gpu suite also runs on the mock driver.
#include <stenciltune/stenciltune.h>

#include "base/process.hpp"
#include "image/array.hpp"
#include "store/store.hpp"
#include "support/gpu_images.hpp"
#include "support/random_case.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

struct Victim {
  const char* name;
  const char* stencil;
  const char* caught_by;
};

const Victim of_the_pass{"pass", R"json({"Stencil": {"Inputs": [{"Name": "a", "Type": "float"}],
    "Let": [{"Name": "d", "Expression": "a(1, -2) - a(-1, -2)"}],
    "Outputs": [{"Name": "p", "Type": "float", "Expression": "d"},
                {"Name": "q", "Type": "float", "Expression": "d * 3 + a(0, 1)"}]},
    "ConfigurationSpace": {"TuningParameters": [{"Name": "share_partials", "Values": [1]},
                                                {"Name": "tile_size_y", "Values": [3]}]}})json",
                         "evaluated on the CPU"};
const Victim of_the_template{"template",
                             R"json({"Stencil": {"Inputs": [{"Name": "a", "Type": "double"}],
    "Outputs": [{"Name": "p", "Type": "double", "Expression": "a(-1, 0) + a(0, 1)"},
                {"Name": "q", "Type": "double", "Expression": "a(1, 0)"}]}})json",
                             "run on the GPU"};

/// A victim's config, with a database and a cache of its own.
class Place {
 public:
  explicit Place(const Victim& victim) { write_file(config, victim.stencil); }

  std::string file(const char* name) const { return folder_.path() / name; }
  stenciltune::Stencil open() const {
    return Library({file("results.db"), file("cache")}).stencil(config);
  }

  /// As a release without the faults would have left it.
  void store_winner_for(const Size& size) const {
    const StencilProblem problem(load_config(config));
    const auto gpu = describe_gpu(0);
    JobRecord record{problem.identity(), gpu.name, problem.job(size)};
    record.architecture = gpu.architecture;
    Trial trial{to_configuration({.tile_size_y = 3, .share_partials = 1})};
    trial.timing.time_ms = 1;
    trial.is_confirmed = true;
    Store(file("results.db"), Access::write).save(record, {&trial, 1});
  }

  CommandResult command(const std::string& name, const std::vector<std::string>& more) const {
    std::vector<std::string> words{"env",
                                   "STENCILTUNE_KERNEL_CACHE=" + file("cache"),
                                   built_program("faulty_stenciltune"),
                                   name,
                                   config,
                                   "--db",
                                   file("results.db")};
    words.insert(words.end(), more.begin(), more.end());
    return run_command(words, Deadline(300));
  }

 private:
  TemporaryFolder folder_;

 public:
  const std::string config = file("victim.json");
};

TEST(PlantedFault, InAPassFailsThePropertyTest) {
  int failures = 0;
  for (const auto seed : case_seeds(cases_of_forms)) {
    if (!fault_in_forms(random_case(seed), seed).empty() && ++failures == 2) break;
  }
  EXPECT_EQ(failures, 2);
}

TEST(PlantedFault, InAPassIsNotEmitted) {
  const Place place(of_the_pass);
  const auto result = place.command("emit", {"--gpu", "H100", "--out", place.file("out.cu")});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.output,
              testing::AllOf(HasSubstr("warning: the plain kernel is used"),
                             HasSubstr("please report it"), HasSubstr("match: fallback")));
  EXPECT_THAT(read_file(place.file("out.cu"), 1 << 20),
              HasSubstr("  plain<Stencil, Policy>(launch, totals);"));
}

TEST(PlantedFault, InAPassIsToldToACallerInC) {
  stenciltune_library* library = nullptr;
  stenciltune_stencil* stencil = nullptr;
  stenciltune_match* match = nullptr;
  const stenciltune_job job{{64, 64, 1}, "H100", 0, 0, 0};
  ASSERT_EQ(stenciltune_library_open(nullptr, &library), STENCILTUNE_OK);
  ASSERT_EQ(stenciltune_stencil_open(library, of_the_pass.stencil, &stencil), STENCILTUNE_OK);
  ASSERT_EQ(stenciltune_best(stencil, &job, &match), STENCILTUNE_OK);
  EXPECT_EQ(match->kind, STENCILTUNE_FALLBACK);
  EXPECT_THAT(stenciltune_match_fallback_reason(match), HasSubstr(of_the_pass.caught_by));
  stenciltune_match_free(match);
  stenciltune_stencil_close(stencil);
  stenciltune_library_close(library);
}

class GpuPlantedFault : public GpuTest, public testing::WithParamInterface<Victim> {
 protected:
  /// Returns why the plain kernel ran.
  std::string expect_right_by_fallback() const {
    use_gpu(0);
    const auto stencil = place_.open();
    const Images images(place_.config, {size});
    images.launch(stencil);
    EXPECT_EQ(images.fault(), "");
    const auto match = stencil.best(size);
    EXPECT_EQ(match.kind, stenciltune::MatchKind::fallback);
    EXPECT_EQ(match.configuration.values(), stencil.plain_configuration().values());
    EXPECT_FALSE(match.time_ms);
    return stencil.fallback_reason(size);
  }

  static constexpr Size size{40, 12};
  const Place place_{GetParam()};
};

TEST_P(GpuPlantedFault, IsCaughtInAnUntunedLaunchAndKnownToLaterProcesses) {
  EXPECT_THAT(expect_right_by_fallback(), HasSubstr(GetParam().caught_by));
  for (const auto* command : {"query", "emit"})
    EXPECT_THAT(place_.command(command, {"--size", to_string(size)}).output,
                HasSubstr(GetParam().caught_by));
}

TEST_P(GpuPlantedFault, IsCaughtInABorrowedConfiguration) {
  place_.store_winner_for({48, 12});
  EXPECT_THAT(expect_right_by_fallback(),
              testing::AllOf(HasSubstr(GetParam().caught_by), HasSubstr("tile_size_x=1 ")));
}

TEST_P(GpuPlantedFault, IsCaughtByTheRunCommand) {
  const auto type = read_stencil(load_config(place_.config)).inputs[0].type;
  std::string pixels(cell_count(size) * size_of(type), '\0');
  for (std::size_t i = 0; i < pixels.size(); i += size_of(type))
    store_element(type, static_cast<double>(i % 37), &pixels[i]);
  write_image(place_.file("a.npy"), {type, {size.height, size.width}, pixels});
  const auto run = [&](const char* device) {
    const auto result =
        place_.command("run", {"--in", place_.file("a.npy"), "--out", "p=" + place_.file("p.npy"),
                               "--out", "q=" + place_.file("q.npy"), "--device", device, "--json"});
    EXPECT_EQ(result.status, 0) << result.output;
    return std::pair{result.output, read_image(place_.file("q.npy")).bytes};
  };
  const auto [said, pixels_on_gpu] = run("0");
  EXPECT_THAT(said, testing::AllOf(HasSubstr("please report it"), HasSubstr("\"fallback\"")));
  EXPECT_EQ(pixels_on_gpu, run("reference").second);
}

INSTANTIATE_TEST_SUITE_P(Gpu, GpuPlantedFault, testing::Values(of_the_pass, of_the_template),
                         [](const auto& tested) { return tested.param.name; });

}  // namespace
}  // namespace stenciltune::core
