#include "base/parallel.hpp"
#include "cuda/nvrtc.hpp"
#include "emulator/emulator.hpp"
#include "stencil/model/window_stages.hpp"
#include "stencil/schedule/parameters.hpp"
#include "stencil/schedule/tiling.hpp"
#include "support/case_runs.hpp"
#include "support/random_case.hpp"
#include "support/support.hpp"
#include "trial/session.hpp"

namespace stenciltune::core {
namespace {

TEST(Property, RandomFormsGiveTheReferencesBits) {
  const auto seeds = case_seeds(cases_of_forms);
  parallel_for(seeds.size(), [&](std::size_t i) {
    EXPECT_EQ(fault_in_forms(random_case(seeds[i]), seeds[i]), "");
  });
}

TEST(Property, RandomCasesUseEveryParameter) {
  std::map<std::string_view, int> uses;
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    const auto policy = random_case(seed).schedule.front().policy;
    for (const auto& field : policy_fields())
      uses[field.name] += policy.*field.member != Policy{}.*field.member ? 1 : 0;
  }
  for (const auto& [name, count] : uses) EXPECT_GE(count, 5) << name;
}

TEST(Property, RandomCasesUseEveryShape) {
  std::map<std::string_view, int> uses;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    const auto tested = random_case(seed);
    const auto& [group, policy] = tested.schedule.back();
    const auto& kernel = group->stencil;
    const auto has = [](const std::vector<ImageSpec>& images, const auto& test) {
      return std::ranges::any_of(images, test) ? 1 : 0;
    };
    const auto is_strided = [](const ImageSpec& image) { return image.sampling.is_strided(); };
    const auto is_spread = [](const ImageSpec& image) { return image.sampling.elements > 1; };
    uses["finer input"] += has(kernel.inputs, is_strided);
    uses["half grid"] += has(kernel.outputs, is_strided);
    uses["fused with channels"] += group->fuses(policy) ? has(kernel.inputs, is_spread) : 0;
    uses["planes"] += kernel.planes > 1 ? 1 : 0;
    uses["missing axis"] +=
        has(kernel.inputs, [](const ImageSpec& image) { return !image.has_all_axes(); });
    uses["table"] += has(kernel.looked_up, &ImageSpec::is_table);
    uses["gather"] += has(kernel.looked_up, std::not_fn(&ImageSpec::is_table));
    uses["reduction"] += kernel.reduction_count() > 0 ? 1 : 0;
    uses["reduction of fused steps"] +=
        kernel.reduction_count() > 0 && policy.fused_steps > 1 ? 1 : 0;
  }
  for (const auto& [name, count] : uses) EXPECT_GE(count, 4) << name;
}

TEST(Property, RandomKernelsGiveTheReferencesBitsOnTheEmulator) {
  const auto seeds = case_seeds(32);
  parallel_for(seeds.size(), [&](std::size_t i) {
    const auto tested = random_case(seeds[i]);
    if (!has_wide_windows(tested.problem->stencil()) || is_quick_to_emulate(tested))
      expect_right_on_emulator(tested);
  });
}

/// For techniques that few random cases use.
void expect_right_where(const std::function<bool(const Group&, const Policy&)>& is_wanted) {
  const auto seeds = case_seeds(8);
  parallel_for(seeds.size(), [&](std::size_t i) {
    for (auto seed = 1000 * seeds[i];; ++seed) {
      const auto tested = random_case(seed);
      const auto& [group, policy] = tested.schedule.back();
      if (is_wanted(*group, policy) && is_quick_to_emulate(tested))
        return expect_right_on_emulator(tested);
    }
  });
}

TEST(Property, LateHalosGiveTheReferencesBitsOnTheEmulator) {
  expect_right_where([](const Group&, const Policy& policy) { return policy.late_halos != 0; });
}

TEST(Property, SharedQueuesGiveTheReferencesBitsOnTheEmulator) {
  expect_right_where([](const Group&, const Policy& policy) { return policy.share_queue != 0; });
}

TEST(Property, AQueueOverflowsNothingPastTheImagesEnd) {
  for (const auto* border : {"replicate", "interior"}) {
    const StencilProblem problem(filter_config(
        "int32", "int32", "(7 * s(0, 1, 0) + s(0, -1, 0) + s(0, 0, 1)) >> 6",
        fmt::format(
            R"json("Border": "{}", "Stages": [{{"Name": "s", "Expression": "5 * src(1, 0, 0)"}}],)json",
            border)));
    const Job job{{3, 5, 4}};
    for (const int shared : {0, 1}) {
      const auto configuration = to_configuration({.tile_size_x = 2 - shared,
                                                   .load_bytes = 8,
                                                   .strip_length = 4,
                                                   .queued_tiles = 1,
                                                   .share_queue = shared},
                                                  true);
      ASSERT_EQ(problem.schedule(configuration, job).back().policy.share_queue, shared);
      EXPECT_EQ(
          Emulator({}).validate(problem.program(configuration, job), problem.workload(job)).reason,
          "")
          << border << shared;
    }
  }
}

TEST(Property, FusedStepsRepeatEdgesOnTheEmulator) {
  expect_right_where([](const Group& group, const Policy& policy) {
    if (policy.fused_steps == 1) return false;
    const auto& borders = group.stencil.inputs[0].borders;
    return (kernel::mirrors(borders[0].low) || kernel::mirrors(borders[1].high));
  });
}

TEST(Property, FusedLevelsGiveTheBitsOfStagesRunOneAtATimeOnTheEmulator) {
  expect_right_where([](const Group& group, const Policy&) { return group.level_count() > 1; });
}

TEST(Property, WarpsExchangeRowsOnTheEmulator) {
  expect_right_where([](const Group& group, const Policy& policy) {
    return tiling_of(group, policy).exchanges_rows();
  });
}

TEST(Property, FusedStepsIn3DAreRightAcrossBlocksAtEveryBorder) {
  const std::array borders{"interior", "constant", "replicate", "reflect", "reflect101", "wrap"};
  parallel_for(2 * borders.size(), [&](std::size_t i) {
    // A star has its rows a tile ahead, and a box does not.
    const auto* corner = i % 2 == 0 ? "a(0, 2, 0)" : "a(1, -1, 1)";
    const StencilProblem problem(stencil_config(fmt::format(
        R"json("Inputs": [{{"Name": "a", "Type": "int32"}}], "Border": "{}", "Outputs": [{{"Name": "b",
        "Type": "int32", "Feeds": "a", "Expression": "(a(-1, 0, 0) + 3 * a(1, 0, 0) + 5 * a(0, -1, 0) + 7 * a(0, 0, -1) + a(0, 0, 1) - {}) & 1023"}}])json",
        borders[i / 2], corner)));
    const Policy policy{.block_size_y = 6,
                        .load_bytes = 4,
                        .store_bytes = 4,
                        .tile_size_y = 2,
                        .fused_steps = 3,
                        .strip_length = 4,
                        .queued_tiles = 1,
                        .stagger_warps = 1};
    Emulator emulator({.sanitize = false});
    for (const Size size : {Size{58, 18, 6}, Size{33, 25, 2}, Size{3, 1, 5}}) {
      const Job job{size, 4};
      ASSERT_EQ(problem.steps_at_once(to_configuration(policy), job), 3);
      EXPECT_EQ(
          emulator.validate(problem.program(to_configuration(policy), job), problem.workload(job))
              .reason,
          "")
          << borders[i / 2] << corner;
    }
  });
}

TEST(Property, SpreadRowsGiveTheReferencesBitsOnTheEmulator) {
  expect_right_where([](const Group&, const Policy& policy) { return policy.spread_rows != 0; });
}

TEST(Property, AStageOfManyChannelsGivesTheOneThatIsAskedFor) {
  for (const auto* expression : {"s(0, 0) - s[1](0, 0)", "s(1, 0) - s[1](0, 1)"}) {
    const StencilProblem problem(filter_config(
        "uint8", "int16", expression,
        R"json("Channels": 5, "Stages": [{"Name": "s", "Expression": "src(0, 0) + channel"}],)json"));
    const Job job{{9, 4}};
    Emulator emulator({.sanitize = false});
    for (const int inlines : {0, 1}) {
      const auto configuration =
          to_configuration({.fused_levels = 2, .inline_stages = inlines}, true);
      EXPECT_EQ(
          emulator.validate(problem.program(configuration, job), problem.workload(job)).reason, "")
          << expression;
    }
  }
}

TEST(Property, CopiesAreLeftOutOnTheEmulator) {
  expect_right_where([](const Group& group, const Policy&) {
    return std::ranges::any_of(group.stencil.outputs, [](const ImageSpec& output) {
      return output.is_optional && output.feeds;
    });
  });
}

TEST(Property, FusedStepsAreRightWithLoadsAndStoresOfDifferentWidths) {
  const StencilProblem problem(
      stencil_config(R"json("Inputs": [{"Name": "a", "Type": "uint8"}], "Border": "wrap",
      "Outputs": [{"Name": "b", "Type": "uint8", "Feeds": "a", "Expression": "a(-1, 0) ^ a(0, 1)"}])json"));
  const Job job{{24, 5}, 3};
  Emulator emulator({});
  for (const auto& [load, store] : {std::pair{1, 2}, {4, 2}}) {
    const Policy policy{
        .tile_size_x = 4, .load_bytes = load, .store_bytes = store, .fused_steps = 3};
    EXPECT_EQ(
        emulator.validate(problem.program(to_configuration(policy), job), problem.workload(job))
            .reason,
        "");
  }
}

TEST(Property, RandomKernelsCompileForEveryArchitecture) {
  constexpr std::array architectures{75, 80, 86, 89, 90, 100, 120};
  CompilePool pool(worker_command(built_program("stenciltune")));
  std::vector<std::pair<RandomCase, Compilation>> compiling;
  for (const auto seed : case_seeds(14)) {
    const auto tested = random_case(seed);
    const auto program = tested.problem->program(tested.configuration, tested.jobs[0]);
    compiling.emplace_back(tested,
                           pool.compile(program, architectures[seed % architectures.size()]));
  }
  for (const auto& [tested, compilation] : compiling) {
    const auto executable = compilation.executable(nullptr);
    EXPECT_GT(executable.resources().registers, 0)
        << executable.verdict().reason << tested.description;
    EXPECT_EQ(executable.verdict().reason, "") << tested.description;
  }
}

TEST(Property, ACapOnRegistersBindsWhereAMultiprocessorHoldsFewThreads) {
  const StencilProblem problem(load_config("conv5"));
  Policy policy{.tile_size_x = 4, .load_bytes = 16, .store_bytes = 16, .tile_size_y = 4};
  const auto registers = [&](int architecture) {
    return compile(problem.program(to_configuration(policy), {{64, 64}}).sources[0], architecture)
        .resources.registers;
  };
  ASSERT_GT(registers(75), 32);
  policy.max_registers = 32;
  for (const int architecture : {75, 89})
    EXPECT_THAT(registers(architecture), testing::AllOf(testing::Gt(0), testing::Le(32)));
}

TEST(Property, AMirrorAddsLittleCodeWhereEachReadMapsItsOwnIndices) {
  const Policy running_sum{
      .tile_size_x = 16, .load_bytes = 16, .strip_length = 8, .whole_windows = 1};
  for (const auto& tried :
       {std::pair{"7, 7", Policy{.use_registers = 0}}, {"51, 51", running_sum}}) {
    const auto code_bytes = [&](const char* border) {
      const StencilProblem problem(filter_config("uint8", "int32",
                                                 fmt::format("sum(window(src, {}))", tried.first),
                                                 fmt::format(R"("Border": "{}",)", border)));
      return compile(problem.program(to_configuration(tried.second, true), {{64, 64}}).sources[0],
                     90)
          .cubin.size();
    };
    EXPECT_LT(2 * code_bytes("reflect"), 3 * code_bytes("replicate")) << tried.first;
  }
}

/// A negation that reaches two maxima from an earlier level, from an earlier step, or through
/// `abs`.
std::vector<std::pair<Config, Policy>> negations_before_extremes() {
  return {
      {filter_config(
           "int8", "uint16", "max(window(n, 3, 1))",
           R"json("Stages": [{"Name": "n", "Expression": "-(src(0, 0) + src(0, 1))"}],)json"),
       {.tile_size_x = 2, .fused_levels = 2}},
      {stencil_config(R"json("Inputs": [{"Name": "a", "Type": "int32"}], "Outputs": [{"Name": "b",
           "Type": "int32", "Feeds": "a", "Expression": "-(max(window(a, 3, 1)) >> 1)"}])json"),
       {.tile_size_x = 2, .fused_steps = 2}},
      {filter_config("int16", "int32", "max(src(1, 0), abs(-src(0, 0)))"), {}}};
}

TEST(Property, NegationsAreHiddenFromMaxima) {
  for (const auto& [config, policy] : negations_before_extremes()) {
    const auto program =
        StencilProblem(config).program(to_configuration(policy, true), {{64, 64}, 2});
    EXPECT_THAT(program.sources.at(0).text,
                testing::ContainsRegex(R"(maximum\((v[0-9]+, )?\(v[0-9]+ \^ cell)"));
  }
}

using GpuProperty = GpuTest;

/// Kernels that CUDA 13.0 compiles wrongly without the workarounds in the functor and templates.
TEST_F(GpuProperty, KernelsAvoidKnownCompilerFaults) {
  Session session({worker_command(built_program("stenciltune"))});
  const auto expect_right = [&](const Config& config, const Policy& policy, int alignment) {
    const StencilProblem problem(config);
    for (const int width : {6, 13, 45, 509}) {
      const Job job{{width, 8, 2}, policy.fused_steps, alignment, true};
      const auto program = problem.program(to_configuration(policy, true), job);
      const Session::Slot slot(session, problem.workload(job));
      EXPECT_EQ(slot.validate(session.compile(program).executable(nullptr), 60).reason, "")
          << program.sources[0].text;
    }
  };
  for (const auto* expression :
       {"max(src(1, 0), -src(0, 0), src(0, 1))", "min(0 - src(0, 0), src(1, 0), src(0, 1))",
        "max(src(1, 0), abs(src(0, 0) * 3 + src(0, 1)))", "max(src(1, 0), -1 * src(0, 0))"}) {
    for (const auto* type : {"uint8", "int16"}) {
      for (const int use_registers : {0, 1})
        expect_right(filter_config(type, "int16", expression), {.use_registers = use_registers},
                     16);
    }
  }
  for (const auto& [config, policy] : negations_before_extremes()) expect_right(config, policy, 16);
  expect_right(
      stencil_config(
          R"json("Inputs": [{"Name": "a", "Type": "double"}, {"Name": "b", "Type": "int16"}], "Border": "wrap",
      "Outputs": [{"Name": "c", "Type": "double", "Expression": "floor(correlate(a, [1.3, 4.3, 3.3, -3.3]))"}])json"),
      {.tile_size_x = 16,
       .realign = 1,
       .load_bytes = 4,
       .store_bytes = 16,
       .tile_size_y = 2,
       .strip_length = 2,
       .prefetch = 1},
      8);
}

TEST_F(GpuProperty, RandomKernelsGiveTheReferencesBits) { expect_right_on_gpu(case_seeds(2000)); }

TEST_F(GpuProperty, FusedStepsIn3DGiveTheReferencesBits) {
  auto seeds = case_seeds(1000);
  std::ranges::transform(seeds, seeds.begin(), seed_of_fused_3d_case);
  expect_right_on_gpu(seeds);
}

}  // namespace
}  // namespace stenciltune::core
