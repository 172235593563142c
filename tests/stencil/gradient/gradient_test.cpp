#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "stencil/gradient/adjoint.hpp"
#include "stencil/gradient/argument_tables.hpp"
#include "stencil/gradient/print_config.hpp"
#include "stencil/model/read_stencil.hpp"
#include "stencil/model/reference.hpp"
#include "stencil/model/window_stages.hpp"
#include "stencil/schedule/schedule_check.hpp"
#include "support/random_case.hpp"
#include "support/random_stencil.hpp"
#include "support/random_window.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

using Numbers = std::vector<double>;

Stencil reread(const Stencil& stencil) {
  return read_stencil(parse_config(print_config(stencil, "printed"), "printed.json"));
}

/// Tables and the argument `k` keep their types, so that there are integers too.
std::string in_double(const std::string& text) {
  auto config = Json::parse(text);
  auto& section = config["Stencil"];
  section["ComputeType"] = "double";
  for (const auto* key : {"Inputs", "Stages", "Outputs", "Arguments"}) {
    for (auto& item : section[key]) {
      if (item.contains("Type") && item["Name"] != "k") item["Type"] = "double";
    }
  }
  return config.dump();
}

std::pair<Stencil, std::string> any_stencil(Dice& dice, bool is_in_double) {
  const bool is_wide = dice.chance(6);
  while (true) {
    auto text = is_wide ? random_wide_stencil(dice)
                        : random_stencil(dice, {!dice.chance(3), dice.chance(2), false});
    if (is_in_double) text = in_double(text);
    try {
      auto stencil = read_stencil(parse_config(text, "random.json"));
      if (wide_extent(stencil) <= 100) return {std::move(stencil), text};
    } catch (const Error&) {
    }
  }
}

Size any_size(Dice& dice, const Stencil& stencil) {
  const int most = stencil.dimensions == 3 ? 5 : 13;
  host::Extent extent{dice.between(1, most), dice.between(1, most), dice.between(1, 16 / most + 1)};
  if (has_wide_windows(stencil)) {
    const auto box = footprint_of(stencil);
    const auto longest = std::ranges::max({0, 1, 2}, {}, [&](int axis) { return box.span(axis); });
    if (!dice.chance(4)) extent[longest] += wide_extent(stencil) - 2;
  }
  return to_size(extent);
}

Pixels pixels_of(ElementType type, const Numbers& numbers) {
  Pixels pixels(numbers.size() * size_of(type), '\0');
  for (std::size_t i = 0; i < numbers.size(); ++i)
    store_element(type, numbers[i], &pixels[i * size_of(type)]);
  return pixels;
}

Numbers any_numbers(Dice& dice, std::size_t count) {
  Numbers numbers(count);
  for (auto& number : numbers) number = dice.between(500'000'000, 2'000'000'000) / 999'999'937.0;
  return numbers;
}

Numbers any_numbers(Dice& dice, const ImageSpec& image, const Size& size) {
  return any_numbers(dice, image.stored_bytes(size, 1) / size_of(image.type));
}

std::vector<Pixels> results_of(const Stencil& stencil, const Size& size,
                               const std::vector<Pixels>& inputs, int steps = 1) {
  std::vector<Pixels> outputs;
  outputs.reserve(stencil.outputs.size());
  for (const auto& output : stencil.outputs)
    outputs.emplace_back(output.stored_bytes(size, steps), 0);
  run_reference(stencil, size, steps, inputs, outputs);
  return outputs;
}

double dot(const Pixels& doubles, const Numbers& numbers) {
  double sum = 0;
  for (std::size_t i = 0; i < numbers.size(); ++i)
    sum += numbers[i] * load_element(ElementType::float64, &doubles.at(8 * i));
  return sum;
}

/// A loss that weighs all float results, along one direction through the inputs and arguments.
class RandomLoss {
 public:
  RandomLoss(Dice& dice, Stencil stencil) : stencil_(std::move(stencil)) {
    request_.size = any_size(dice, stencil_);
    for (const auto& input : stencil_.inputs) {
      values_.push_back(any_numbers(dice, input, request_.size));
      const bool moves = !input.is_table() && (request_.wanted.empty() || !dice.chance(4));
      directions_.push_back(moves ? any_numbers(dice, values_.back().size()) : Numbers{});
      if (moves) request_.wanted.push_back(input.name);
    }
    for (auto& argument : stencil_.arguments) {
      const bool moves = is_real(argument.type) && dice.chance(2);
      if (moves) argument.values = any_numbers(dice, argument.values.size());
      directions_.push_back(moves ? any_numbers(dice, argument.values.size()) : Numbers{});
      if (moves) request_.wanted.push_back(argument.name);
    }
    for (const auto& output : stencil_.outputs) {
      const bool counts = is_real(output.type) && (request_.seeded.empty() || !dice.chance(4));
      weights_.push_back(counts ? any_numbers(dice, output, request_.size) : Numbers{});
      if (counts) request_.seeded.push_back(output.name);
    }
  }

  double at(double distance) const {
    auto moved = stencil_;
    for (std::size_t i = 0; i < moved.arguments.size(); ++i) {
      const auto& direction = directions_[values_.size() + i];
      for (std::size_t j = 0; j < direction.size(); ++j)
        moved.arguments[i].values[j] += distance * direction[j];
    }
    const auto results = results_of(moved, request_.size, inputs_at(distance));
    double loss = 0;
    for (std::size_t i = 0; i < results.size(); ++i) loss += dot(results[i], weights_[i]);
    return loss;
  }

  Adjoint adjoint() const { return adjoint_of(stencil_, request_); }

  double slope_by_adjoint() const {
    const auto found = adjoint_results();
    auto next = found.begin();
    double slope = 0;
    for (std::size_t i = 0; i < directions_.size(); ++i) {
      if (i >= values_.size()) {
        for (const double step : directions_[i]) slope += dot(*next++, {step});
      } else if (!directions_[i].empty()) {
        slope += dot(*next++, along_all_axes(stencil_.inputs[i], directions_[i]));
      }
    }
    return slope;
  }

 private:
  std::vector<Pixels> inputs_at(double distance) const {
    std::vector<Pixels> inputs;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      auto numbers = values_[i];
      for (std::size_t j = 0; j < directions_[i].size(); ++j)
        numbers[j] += distance * directions_[i][j];
      inputs.push_back(pixels_of(stencil_.inputs[i].type, numbers));
    }
    return inputs;
  }

  Numbers along_all_axes(const ImageSpec& input, const Numbers& numbers) const {
    auto copier = stencil_.shell();
    copier.inputs = copier.outputs = {input};
    copier.outputs[0].axes = {true, true, true};
    copier.graph.results = {copier.graph.insert({.op = Op::read, .is_real = true})};
    const auto copy = results_of(copier, request_.size, {pixels_of(input.type, numbers)})[0];
    Numbers all(copy.size() / 8);
    std::memcpy(all.data(), copy.data(), copy.size());
    return all;
  }

  std::vector<Pixels> adjoint_results() const {
    const auto [programs, counter] = adjoint();
    auto inputs = inputs_at(0);
    const auto results = results_of(stencil_, request_.size, inputs);
    auto place = std::ranges::count(stencil_.inputs, 0, &ImageSpec::table_length);
    Numbers totals;
    std::vector<std::size_t> extremes;
    for (std::size_t i = 0; i < results.size(); ++i) {
      const auto reduction = stencil_.outputs[i].reduction;
      if (weights_[i].empty()) continue;
      if (reduction == Reduction::none) {
        inputs.insert(inputs.begin() + place++, pixels_of(ElementType::float64, weights_[i]));
        continue;
      }
      totals.push_back(weights_[i][0]);
      if (reduction == Reduction::sum) continue;
      extremes.push_back(totals.size() - 1);
      totals.push_back(dot(results[i], {1}));
    }
    const auto run = [&](const Stencil& made) {
      auto program = reread(made);
      for (std::size_t i = 0; i < totals.size(); ++i)
        program.arguments.at(stencil_.arguments.size() + i).values = {totals[i]};
      return results_of(program, request_.size, inputs);
    };
    const auto ties = counter ? run(*counter) : std::vector<Pixels>{};
    for (std::size_t i = 0; i < extremes.size(); ++i) totals[extremes[i]] /= dot(ties.at(i), {1});
    std::vector<Pixels> all;
    for (const auto& program : programs) std::ranges::copy(run(program), std::back_inserter(all));
    return all;
  }

  Stencil stencil_;
  AdjointRequest request_;
  std::vector<Numbers> values_;
  std::vector<Numbers> directions_;  ///< Of the inputs and then the arguments. Empty if it stays.
  std::vector<Numbers> weights_;
};

TEST(Gradient, RandomAdjointsAgreeWithFiniteDifferences) {
  const auto seeds = case_seeds(400);
  std::size_t compared = 0;
  std::size_t singular = 0;
  std::size_t too_large = 0;
  for (const auto seed : seeds) {
    Dice dice(seed);
    const auto [stencil, text] = any_stencil(dice, true);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, text));
    const RandomLoss loss(dice, stencil);
    constexpr double step = 1e-6;
    const std::array at{loss.at(-step), loss.at(0), loss.at(step)};
    const double slope = (at[2] - at[0]) / (2 * step);
    const double tolerance = 1e-5 * std::fabs(slope) + 1e-8 * std::fabs(at[1]) + 1e-9;
    // Differences say nothing at a kink, a jump or a NaN.
    if (!(std::fabs(at[2] - 2 * at[1] + at[0]) / step < tolerance)) continue;
    try {
      const double found = loss.slope_by_adjoint();
      // A loss can be smooth though a part of it is not, as with sqrt(a - a).
      if (std::isnan(found) && ++singular <= seeds.size() / 200) continue;
      EXPECT_NEAR(found, slope, tolerance);
      compared += slope != 0 ? 1 : 0;
    } catch (const Error& error) {
      // A call for each row can make so many windows that their adjoints pass a limit.
      const std::string_view message = error.what();
      const bool is_too_large = message.ends_with("stages are past the limit of 256") ||
                                message.ends_with("the limit of 2 MiB");
      if (is_too_large && ++too_large <= seeds.size() / 50) continue;
      EXPECT_THAT(error.what(), HasSubstr("has no gradient"));
      if (slope != 0) {
        EXPECT_THAT(error.what(), HasSubstr("cells has no gradient"));
      }
    }
  }
  EXPECT_GT(compared, seeds.size() / 2);
}

TEST(Gradient, RandomAdjointsLowerToFormsThatGiveTheReferencesBits) {
  for (const auto seed : case_seeds(40)) {
    Dice dice(seed);
    const auto [stencil, text] = any_stencil(dice, true);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, text));
    std::vector<Stencil> programs;
    const auto error = error_of([&] { programs = RandomLoss(dice, stencil).adjoint().programs; });
    EXPECT_THAT(error, testing::AnyOf("no error", HasSubstr("has no gradient")));
    for (const auto& program : programs) {
      const StencilProblem problem(parse_config(print_config(program, "adjoint"), "adjoint.json"));
      const auto job = problem.job({1920, 1080});
      const auto untuned = problem.schedule(problem.first_pick(assumed_gpu(), job), job);
      EXPECT_EQ(check_schedule(problem.pipeline(), untuned, seed).reason, "");
    }
  }
}

TEST(Gradient, PrintedConfigsAndThoseWithArgumentTablesGiveTheSameBits) {
  for (const auto seed : case_seeds(200)) {
    Dice dice(seed);
    const auto [stencil, text] = any_stencil(dice, false);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, text));
    const auto size = any_size(dice, stencil);
    const int steps = stencil.has_feeds() ? 2 : 1;
    std::vector<Pixels> inputs;
    for (const auto& input : stencil.inputs) {
      auto numbers = any_numbers(dice, input, size);
      for (auto& number : numbers) number = 100 * (number - 1);
      inputs.push_back(pixels_of(input.type, numbers));
    }
    const auto expected = results_of(stencil, size, inputs, steps);
    EXPECT_EQ(results_of(reread(stencil), size, inputs, steps), expected);

    std::vector<std::pair<int, ElementType>> all;
    auto without_values = stencil;
    for (auto& argument : without_values.arguments) {
      all.emplace_back(all.size(), argument.type);
      inputs.push_back(pixels_of(argument.type, argument.values));
      std::ranges::fill(argument.values, 0);
    }
    EXPECT_EQ(results_of(reread(with_argument_tables(without_values, all)), size, inputs, steps),
              expected);
  }
}

Adjoint adjoint_by_src(const std::string& expression, const std::string& more = "") {
  return adjoint_of(read_stencil(filter_config("float", "float", expression, more)),
                    {{"src"}, {"dst"}, {100, 100}});
}

TEST(Gradient, NamesWhatHasNone) {
  for (const auto& [expression, name] : {std::pair{"floor(src(0, 0))", "floor() has no"},
                                         {"src(0, 0) // 2", "// has no"},
                                         {"int(src(1, 0))", "int() has no"},
                                         {"src(0, 0) > 1", "a comparison has no"}})
    EXPECT_THAT(error_of([&] { adjoint_by_src(expression); }), HasSubstr(name));
  EXPECT_THAT(error_of([] { adjoint_by_src("median(window(src, 11, 11))"); }),
              HasSubstr("median() or sorted() of 121 cells has no"));
  const auto* stage = R"j("Stages": [{"Name": "s", "Type": "uint8", "Expression": "src(0, 0)"}],)j";
  EXPECT_THAT(error_of([&] { adjoint_by_src("s(1, 0)", stage); }),
              HasSubstr("storing 's' as an integer has no"));
  EXPECT_EQ(error_of([] { adjoint_by_src("src(0, 0) - floor(src(0, 0))"); }), "no error");
}

TEST(Gradient, ABranchThatIsNotTakenAddsNoNan) {
  const auto program =
      reread(adjoint_by_src("sqrt(src(0, 0)) if src(0, 0) > 0 else 0").programs[0]);
  const auto floats = [](const Numbers& numbers) {
    return pixels_of(ElementType::float32, numbers);
  };
  EXPECT_EQ(results_of(program, {3, 1}, {floats({-1, 0, 4}), floats({1, 1, 1})})[0],
            floats({0, 0, 0.25}));
}

TEST(Gradient, TheAdjointOfASeparableFilterIsOneSuchFilter) {
  const auto program =
      adjoint_by_src("separable(src, [1, 2, 3, 4, 5], [2, 3, 5])", R"("Border": "constant",)")
          .programs.at(0);
  const auto mirrored = read_stencil(filter_config(
      "float", "float", "separable(src, [5, 4, 3, 2, 1], [5, 3, 2])", R"("Border": "constant",)"));
  EXPECT_TRUE(program.stages.empty());
  EXPECT_LE(program.node_count(), mirrored.node_count());
}

TEST(Gradient, TheAdjointOfAWideFilterHasWideWindows) {
  const std::string taps = "[1 / (1 + i * i) for i in range(-200, 201)]";
  for (const std::string border : {"constant", "wrap", "reflect"}) {
    const auto stencil =
        read_stencil(filter_config("float", "float", fmt::format("separable(src, {0}, {0})", taps),
                                   fmt::format(R"("Border": "{}",)", border)));
    const auto program = reread(adjoint_of(stencil, {{"src"}, {"dst"}, {999, 999}}).programs.at(0));
    EXPECT_EQ(std::ranges::count_if(program.stages, window_of), 2) << border;
  }
}

TEST(Gradient, EachFilterThatSsimAppliesToAnImageTakesOneStage) {
  const auto ssim = read_stencil(load_config("ssim"));
  const auto program = adjoint_of(ssim, {{"p"}, {"similarity"}, {100, 100}}).programs.at(0);
  EXPECT_EQ(program.stages.size(), ssim.stages.size() + 3);
}

TEST(Gradient, NamesThatHideTheLanguagesOwnArePrintedSafely) {
  const auto stencil = read_stencil(stencil_config(R"j(
    "Inputs": [{"Name": "x", "Type": "float"}, {"Name": "d_x", "Type": "float"}],
    "Arguments": [{"Name": "width", "Type": "float", "Value": 3}],
    "Outputs": [{"Name": "t0", "Type": "float", "Expression": "width * x(1, 0) + d_x(0, 0)"}])j"));
  const auto program = reread(adjoint_of(stencil, {{"x"}, {"t0"}, {3, 1}}).programs[0]);
  const auto ones = pixels_of(ElementType::float32, {1, 1, 1});
  EXPECT_EQ(results_of(program, {3, 1}, {ones, ones, ones})[0],
            pixels_of(ElementType::float32, {0, 3, 6}));
}

}  // namespace
}  // namespace stenciltune::core
