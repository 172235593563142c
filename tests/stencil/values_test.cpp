#include <cmath>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "emulator/emulator.hpp"
#include "expr/operators.hpp"
#include "stencil/images.hpp"
#include "stencil/model/ranges.hpp"
#include "stencil/stencil_problem.hpp"
#include "support/support.hpp"
#include "trial/session.hpp"

namespace stenciltune::core {
namespace {

using Numbers = std::vector<double>;
constexpr double nan = NAN;
constexpr double inf = INFINITY;

/// Images, and values that were worked out apart from stenciltune.
struct ValueCase {
  ValueCase(std::string title, Config text, Size extent, Numbers src, Numbers dst)
      : name(std::move(title)),
        config(std::move(text)),
        size(extent),
        inputs{std::move(src)},
        outputs{std::move(dst)} {}

  ValueCase& and_output(Numbers values) {
    outputs.push_back(std::move(values));
    return *this;
  }

  std::string name;
  Config config;
  Size size;
  std::vector<Numbers> inputs;
  std::vector<Numbers> outputs;
};

Config iterated(const std::string& type, const std::string& expression, const std::string& more) {
  return stencil_config(fmt::format(
      R"({2}, "Inputs": [{{"Name": "src", "Type": "{0}"}}],
         "Outputs": [{{"Name": "dst", "Type": "{0}", "Feeds": "src", "Expression": "{1}"}}])",
      type, expression, more));
}

/// Spells out in decimal digits the row that a cell sees, three cells to each side.
Config digits(const std::string& border) {
  return filter_config("uint8", "int32", "sum(src(i, 0) * 10 ** (3 - i) for i in range(-3, 4))",
                       border);
}

// clang-format off
std::vector<ValueCase> own_cases() {
  return {
    {"a mean of equal cells is that cell", filter_config("uint8", "uint8", "sum(window(src, 7, 7)) / 49"),
     {3}, {255, 255, 255}, {255, 255, 255}},
    {"integers stay exact past a float's 24 bits, and sums past 32",
     filter_config("int32", "int32", "(src(0, 0) + max(src(0, 0), src(1, 0))) // 2", R"("ComputeType": "float",)"),
     {3}, {33554433, 2147483647, 2147483645}, {1090519040, 2147483647, 2147483645}},
    {"stores round to even and saturate, and NaN stores 0", filter_config("float", "int8", "src(0, 0)"),
     {9}, {0.5, 1.5, -2.5, 126.5, 127.5, -3e9, inf, -inf, nan}, {0, 2, -2, 126, 127, -128, 127, -128, 0}},
    {"a negative difference saturates", filter_config("uint16", "uint8", "src(1, 0) - src(0, 0)"),
     {4}, {9, 4, 60000, 60007}, {0, 255, 7, 0}},
    {"shifts and division round down, and a zero in the data divides to 0",
     filter_config("int8", "int32", "10000 * (src(0, 0) >> 2) + 100 * (9 // src(0, 0)) + 9 % src(0, 0)"),
     {5}, {-5, -1, 0, 4, -128}, {-20201, -10900, 0, 10201, -320219}},
    {"NaN wins a minimum on either side, and -0 is below +0", filter_config("float", "float", "min(src(0, 0), src(1, 0))"),
     {6}, {1, nan, 1e30, 0.0, -0.0, 0.0}, {nan, nan, 0.0, -0.0, -0.0, 0.0}},
    {"a minimum of doubles likewise", filter_config("double", "double", "min(src(0, 0), src(1, 0))"),
     {8}, {-1, nan, 1e300, 0.0, -0.0, 0.0, -2, 3}, {nan, nan, 0.0, -0.0, -0.0, -2, -2, 3}},
    {"and a maximum", filter_config("double", "double", "max(src(0, 0), src(1, 0))"),
     {8}, {1, nan, -1e300, -0.0, 0.0, -0.0, 2, -3}, {nan, nan, -0.0, 0.0, 0.0, 2, 2, -3}},
    {"a median counts its corners", filter_config("float", "float", "median(window(src, 3, 3))"),
     {3, 2}, {1, 9, 2, 8, 3, 70000}, {3, 3, 3, 8, 8, 9}},
    {"a weight of 0 hides NaN and infinity", filter_config("float", "float", "correlate(src, [2, 0, 1])"),
     {3}, {1, nan, inf}, {nan, inf, nan}},
    {"floats round after each operation", filter_config("float", "float", "src(0, 0) * src(0, 0) - 16785408 + 0.5 * fma(src(0, 0), src(0, 0), -16785408)"),
     {1}, {4097}, {0.5}},
    {"a half rounds once, and overflows to infinity", filter_config("double", "half", "src(0, 0)"),
     {5}, {2049, 2049.0000001, 65519, 65520, 0x1p-25}, {2048, 2050, 65504, inf, 0}},
    {"even weights anchor right of and below the middle, and are not flipped",
     filter_config("uint8", "int32", "correlate(src, [[1000, 100], [10, 1]])", R"("Border": "constant", "BorderValue": 9,)"),
     {2, 2}, {1, 2, 3, 4}, {9991, 9912, 9193, 1234}},
    {"separable takes x first", filter_config("uint8", "int32", "separable(src, [10, 1], [100, 1])", R"("Border": "constant",)"),
     {2, 2}, {1, 2, 3, 4}, {1, 12, 103, 1234}},
    {"replicate past a narrow image", digits(""), {3}, {1, 2, 3}, {1111233, 1112333, 1123333}},
    {"reflect", digits(R"("Border": "reflect",)"), {2}, {1, 2}, {2211221, 2112211}},
    {"reflect101", digits(R"("Border": "reflect101",)"), {3}, {1, 2, 3}, {2321232, 3212321, 2123212}},
    {"reflect101 of one cell", digits(R"("Border": "mirror",)"), {1}, {5}, {5555555}},
    {"a border for each axis", filter_config("uint8", "uint8", "src(3, 0) * 10 + src(0, 1)", R"("Border": ["wrap", "constant"],)"),
     {2, 2}, {1, 2, 3, 4}, {23, 14, 40, 30}},
    {"channels stay apart", filter_config("uint8", "uint8", "src(1, 0) + x + width", R"("Channels": 3,)"),
     {2}, {10, 20, 30, 40, 50, 60}, {42, 52, 62, 43, 53, 63}},
    {"the images of a batch stay apart", filter_config("uint8", "uint8", "src(0, 1) + 10 * z + 100 * y"),
     {1, 2, 2}, {1, 2, 3, 4}, {2, 102, 14, 114}},
    {"three offsets make a volume", filter_config("int16", "int16", "src(0, 0, 1) - depth", R"("Border": "wrap",)"),
     {1, 2, 2}, {1, 2, 3, 4}, {1, 2, -1, 0}},
    {"every step rounds, and knows its number", iterated("uint8", "src(-1, 0) / 2 + step", R"("Steps": 3, "Border": "wrap")"),
     {3}, {1, 7, 100}, {2, 4, 15}},
    {"interior keeps the edge at every step", iterated("double", "(src(-1, 0) + src(1, 0)) / 2", R"("Steps": 2, "Border": "interior")"),
     {5}, {16, 0, 0, 0, 4}, {16, 8, 5, 2, 4}},
    {"many taps", filter_config("uint8", "uint16", "sum(window(src, 41, 1))"),
     {2}, {255, 1}, {5375, 5121}},
    {"conditions, Let and arguments",
     filter_config("int16", "int16", "k[1] if 0 < d <= 3 and not src(0, 0) == 5 else abs(d) or k[0]",
                   R"json("Arguments": [{"Name": "k", "Type": "int8", "Value": [-9, 77]}],
                      "Let": [{"Name": "d", "Expression": "src(1, 0) - src(0, 0)"}],)json"),
     {4}, {2, 5, 6, 0}, {77, 1, 6, -9}},
    {"a stage is read through its own border, not its input's",
     filter_config("uint8", "int32", "100 * d(-1, 0) + d(2, 0)", R"json("Stages": [{"Name": "d", "Expression": "src(1, 0) - src(0, 0)"}],)json"),
     {3}, {1, 3, 8}, {200, 200, 500}},
    {"a stage with a type rounds and saturates, and has a border value of its own",
     filter_config("float", "float", "s(1, 0) + 0.25", R"json("Stages": [{"Name": "s", "Type": "int8", "Expression": "src(0, 0) * 3", "Border": "constant", "BorderValue": -7}],)json"),
     {4}, {9, 0.5, 100, -0.9}, {2.25, 127.25, -2.75, -6.75}},
    {"each side has its border", digits(R"("Border": [["constant", "reflect101"], "wrap"], "BorderValue": 9,)"),
     {3}, {1, 2, 3}, {9991232, 9912321, 9123219}},
    {"steps repeat all stages", iterated("int32", "s(-1, 0) + step", R"json("Steps": 2, "Border": "reflect101",
       "Stages": [{"Name": "s", "Expression": "src(1, 0) * 10 + src(0, 0)"}])json"),
     {3}, {1, 2, 3}, {342, 243, 342}},
    ValueCase("an output is a term of another, which also reads later rows",
     stencil_config(R"json("Inputs": [{"Name": "a", "Type": "int16"}], "Let": [{"Name": "d", "Expression": "a(0, -1) ^ 1"}],
       "Outputs": [{"Name": "p", "Type": "int16", "Expression": "d"}, {"Name": "q", "Type": "int16", "Expression": "d * d + a(0, 2)"}])json"),
     {1, 4}, {2, 5, 8, 100}, {3, 3, 4, 9}).and_output({17, 109, 116, 181}),
  };
}
// clang-format on

Numbers numbers_in(const Field& list) {
  Numbers numbers;
  for (const auto& item : list.items()) numbers.push_back(item.real());
  return numbers;
}

/// A case has `src` and `dst`, or else its images by name in `in` and `out`.
ValueCase case_in(const Field& given, const Path& file) {
  ValueCase tested(
      given.at("name").text(),
      parse_config(R"({"Stencil": )" + to_text(given.at("Stencil").json()) + "}", file),
      parse_size(given.at("size").text()), {}, {});
  const auto values = [&](const auto& images, const char* group) {
    std::vector<Numbers> all;
    all.reserve(images.size());
    for (const auto& image : images)
      all.push_back(numbers_in(given.find(group).value_or(given).at(image.name)));
    return all;
  };
  const auto stencil = read_stencil(tested.config);
  tested.inputs = values(stencil.inputs, "in");
  tested.outputs = values(stencil.outputs, "out");
  return tested;
}

/// Ours, and any that are kept beside the repository.
std::vector<ValueCase> all_cases() {
  auto cases = own_cases();
  for (const auto* name : {"values.json", "outputs.json"}) {
    const auto file = source_folder() / "../shared/cases" / name;
    if (!std::filesystem::exists(file)) continue;
    const auto list = parse_config(R"({"cases": )" + read_file(file, 1 << 20) + "}", file);
    for (const auto& given : list.root().items_at("cases")) cases.push_back(case_in(given, file));
  }
  return cases;
}

Pixels pixels_of(ElementType type, const Numbers& numbers) {
  Pixels pixels(numbers.size() * size_of(type), '\0');
  for (std::size_t i = 0; i < numbers.size(); ++i)
    store_element(type, numbers[i], &pixels[i * size_of(type)]);
  return pixels;
}

Workload workload_of(const ValueCase& tested, const StencilProblem& problem) {
  Workload workload{tested.name,
                    buffers_for(problem.pipeline(), problem.stencil(), problem.job(tested.size))};
  auto buffer = workload.buffers.begin();
  for (const auto& input : tested.inputs) {
    buffer->contents = laid_out(*buffer, pixels_of(buffer->type, input));
    ++buffer;
  }
  for (const auto& output : tested.outputs) {
    buffer->expected = laid_out(*buffer, pixels_of(buffer->type, output));
    ++buffer;
  }
  return workload;
}

TEST(Values, OnTheReference) {
  for (const auto& tested : all_cases()) {
    const auto stencil = read_stencil(tested.config);
    std::vector<Pixels> inputs;
    std::vector<Pixels> outputs;
    inputs.reserve(stencil.inputs.size());
    for (const auto& input : stencil.inputs)
      inputs.push_back(pixels_of(input.type, tested.inputs[inputs.size()]));
    outputs.reserve(stencil.outputs.size());
    for (const auto& output : stencil.outputs)
      outputs.push_back(pixels_of(output.type, Numbers(tested.outputs[0].size())));
    run_reference(stencil, tested.size, stencil.steps, inputs, outputs);
    for (std::size_t output = 0; output < outputs.size(); ++output) {
      const auto type = stencil.outputs[output].type;
      const auto& expected = tested.outputs[output];
      for (std::size_t i = 0; i < expected.size(); ++i) {
        const double got = load_element(type, &outputs[output][i * size_of(type)]);
        // As text, which tells -0 from +0.
        EXPECT_EQ(std::isnan(got) ? "nan" : fmt::format("{}", got), fmt::format("{}", expected[i]))
            << tested.name << ", cell " << i;
      }
    }
  }
}

TEST(Values, OnTheEmulator) {
  const auto cases = all_cases();
  parallel_for(cases.size(), [&](std::size_t i) {
    const StencilProblem problem(cases[i].config);
    const auto job = problem.job(cases[i].size);
    const auto program = problem.program(problem.first_pick(assumed_gpu(), job), job);
    EXPECT_EQ(Emulator({}).validate(program, workload_of(cases[i], problem)).reason, "");
  });
}

using GpuValues = GpuTest;

TEST_F(GpuValues, WithThePlainKernelAndTheLikeliestWinners) {
  Session session({worker_command(built_program("stenciltune"))});
  std::vector<std::pair<Workload, Program>> runs;
  for (const auto& tested : all_cases()) {
    const StencilProblem problem(tested.config);
    const auto job = problem.job(tested.size);
    const auto points = problem.starting_points(session.gpu(), job);
    for (const auto& configuration :
         {problem.plain_configuration(), points.front(), points.back()}) {
      runs.emplace_back(workload_of(tested, problem), problem.program(configuration, job));
      session.compile(runs.back().second);
    }
  }
  for (const auto& [workload, program] : runs) {
    EXPECT_EQ(Session::Slot(session, workload)
                  .validate(session.compile(program).executable(nullptr), 10)
                  .reason,
              "");
  }
}

TEST(Values, InteriorLeavesTheMarginOfAnOutputThatFeedsNothing) {
  const auto stencil = read_stencil(stencil_config(R"json(
      "Inputs": [{"Name": "a", "Type": "uint8"}, {"Name": "b", "Type": "uint8"}], "Border": "interior",
      "Outputs": [{"Name": "p", "Type": "uint8", "Expression": "a(-1, 0)"},
                  {"Name": "q", "Type": "uint8", "Expression": "a(2, 0)", "Feeds": "b"}])json"));
  std::vector<Pixels> outputs{".....", "....."};
  run_reference(stencil, {5}, 1, {"abcde", "ABCDE"}, outputs);
  EXPECT_THAT(outputs, testing::ElementsAre(".ab..", "AdeDE"));
}

TEST(Ranges, HoldEveryResultOfEveryPairOfSmallRanges) {
  const std::vector<std::pair<Op, Operator>> operations{
      {Op::add, Operator::add},           {Op::subtract, Operator::subtract},
      {Op::multiply, Operator::multiply}, {Op::floor_divide, Operator::floor_divide},
      {Op::modulo, Operator::modulo},     {Op::bit_and, Operator::bit_and},
      {Op::bit_or, Operator::bit_or},     {Op::bit_xor, Operator::bit_xor},
      {Op::minimum, Operator::minimum},   {Op::maximum, Operator::maximum}};
  std::vector<Range> ranges;
  for (const int low : {-9, -4, -1, 0, 1, 3}) {
    for (const int length : {0, 1, 5, 12}) ranges.push_back({low, low + length});
  }
  const auto holds_all = [](Op op, Operator meaning, Range a, Range b) {
    const auto bounds = range_of(op, {a, b});
    for (auto x = a.low; x <= a.high; ++x) {
      for (auto y = b.low; y <= b.high; ++y) {
        const bool divides_by_zero = y == 0 && (op == Op::floor_divide || op == Op::modulo);
        const auto result = divides_by_zero ? 0 : fold(meaning, x, y).integer();
        if (result < bounds.low || result > bounds.high) return false;
      }
    }
    return true;
  };
  for (const auto& [op, meaning] : operations) {
    for (const auto& a : ranges) {
      for (const auto& b : ranges) {
        ASSERT_TRUE(holds_all(op, meaning, a, b)) << fmt::format(
            "op {} on {}..{} and {}..{}", static_cast<int>(op), a.low, a.high, b.low, b.high);
      }
    }
  }
}

TEST(Ranges, AreTightEnoughToChooseNarrowIntegers) {
  const auto range = [](const std::string& type, const std::string& expression) {
    const auto graph = read_stencil(filter_config(type, "int32", expression)).graph;
    return fmt::format("{}..{}", graph[graph.results[0]].range.low,
                       graph[graph.results[0]].range.high);
  };
  EXPECT_EQ(range("uint8", "correlate(src, [1, -2, 1])"), "-510..510");
  EXPECT_EQ(range("int8", "src(0, 0) ** 2"), "0..16384");
  EXPECT_EQ(range("int16", "abs(src(0, 0)) >> 4"), "0..2048");
  EXPECT_EQ(range("int32", "clamp(src(0, 0), -3, 7) if src(1, 0) else src(0, 0) % 10"), "-3..9");
  EXPECT_THAT(error_of([&] { range("int32", "src(0, 0) ** 3"); }), HasSubstr("could pass 64 bits"));
}

}  // namespace
}  // namespace stenciltune::core
