// What channels, scales, axes, tables and reductions mean, by small values worked out on paper.
#include <cmath>

#include "base/text.hpp"
#include "stencil/model/read_stencil.hpp"
#include "stencil/model/reference.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

using Numbers = std::vector<double>;

/// Quotes are single here, so that a config needs no raw string.
Config config_of(const std::string& members) {
  return stencil_config(replace_all(members, "'", "\""));
}

/// Of the last output.
Numbers results_of(const std::string& members, const Size& size, const std::vector<Numbers>& given,
                   const Overrides& overrides = {}) {
  const auto stencil = read_stencil(config_of(members), overrides);
  std::vector<Pixels> inputs;
  for (const auto& input : stencil.inputs) {
    const auto& numbers = given.at(inputs.size());
    auto& pixels = inputs.emplace_back(input.stored_bytes(size, 1), '\0');
    for (std::size_t i = 0; i < pixels.size() / size_of(input.type); ++i)
      store_element(input.type, numbers.at(i), &pixels[i * size_of(input.type)]);
  }
  std::vector<Pixels> outputs(stencil.outputs.size());
  for (std::size_t i = 0; i < outputs.size(); ++i)
    outputs[i].resize(stencil.outputs[i].stored_bytes(size, stencil.steps));
  run_reference(stencil, size, stencil.steps, inputs, outputs);
  Numbers results;
  const auto type = stencil.outputs.back().type;
  for (std::size_t at = 0; at < outputs.back().size(); at += size_of(type))
    results.push_back(load_element(type, &outputs.back()[at]));
  return results;
}

std::string one_to_one(const std::string& input, const std::string& expression,
                       const std::string& output = "'Type': 'double'") {
  return fmt::format(
      "'Inputs': [{{'Name': 'a', {}}}], 'Outputs': [{{'Name': 'b', {}, 'Expression': '{}'}}]",
      input, output, expression);
}

constexpr const char* rgb = "'Type': 'uint8', 'Channels': 3";

TEST(Channels, AreReadByIndexAndWrittenFromLists) {
  const Numbers two{1, 2, 3, 10, 20, 30};
  EXPECT_EQ(results_of(one_to_one(rgb, "a[2](1, 0) - a[0](0, 0)"), {2}, {two}), (Numbers{29, 20}));
  EXPECT_EQ(results_of(one_to_one(rgb, "[a[-1](0, 0), 7]"), {2}, {two}), (Numbers{3, 7, 30, 7}));
  EXPECT_EQ(results_of(one_to_one(rgb, "a(0, 0) * channel"), {2}, {two}),
            (Numbers{0, 2, 6, 0, 20, 60}));
  EXPECT_EQ(
      results_of(one_to_one(rgb, "[0, 0, 9] if x else [a(0, 0), a(1, 0), channel]"), {2}, {two}),
      (Numbers{1, 20, 2, 0, 0, 9}));
  EXPECT_EQ(
      results_of(one_to_one(rgb, "a(0, 0)", "'Type': 'uint8', 'Layout': 'planar'"), {2}, {two}),
      (Numbers{1, 10, 2, 20, 3, 30}));
}

TEST(Channels, ALetIsEvaluatedAtTheChannelThatUsesIt) {
  const auto members = one_to_one(rgb, "next(0, 0) + gain", "'Type': 'int16', 'Channels': 3") +
                       ", 'Let': [{'Name': 'next', 'Expression': 'a[(channel + 1) % 3]'}, {'Name': "
                       "'gain', 'Expression': '[100, 200, 300][channel]'}]";
  EXPECT_EQ(results_of(members, {1}, {{1, 2, 3}}), (Numbers{102, 203, 301}));
}

TEST(Scales, RoundExtentsUpAndReadAtTheFloor) {
  EXPECT_EQ(results_of(one_to_one("'Type': 'uint8'", "a(1, 0) + 100 * width",
                                  "'Type': 'int16', 'Scale': 0.5"),
                       {5}, {{1, 2, 3, 4, 5}}),
            (Numbers{302, 304, 305}));
  EXPECT_EQ(results_of(one_to_one("'Type': 'uint8', 'Scale': '1 / 4'", "a(-1, 0) + a(0, 0)"), {6},
                       {{1, 10}}),
            (Numbers{2, 2, 2, 2, 11, 11}));
  // A batch's depth stays.
  EXPECT_EQ(results_of(one_to_one("'Type': 'uint8'", "a(0, 0)", "'Type': 'uint8', 'Scale': 0.5"),
                       {2, 1, 2}, {{1, 2, 3, 4}}),
            (Numbers{1, 3}));
}

TEST(Axes, IgnoreOffsetsAlongTheOthers) {
  EXPECT_EQ(
      results_of(one_to_one("'Type': 'uint8', 'Axes': 'y'", "a(9, 1)") + ", 'Border': 'constant'",
                 {2, 2}, {{5, 6}}),
      (Numbers{6, 6, 0, 0}));
}

TEST(Indexes, PastAnEndReadThatEnd) {
  const auto looked_up = [](const std::string& expression) {
    return results_of(one_to_one("'Type': 'int32'", expression) +
                          ", 'Tables': [{'Name': 't', 'Type': 'uint8', 'Length': 4}], 'Constants': "
                          "{'c': [5, 6, 7, 8]},"
                          "'Arguments': [{'Name': 'w', 'Type': 'float', 'Value': [[0, 0, 0, 0], "
                          "[5, 6, 7, 8], [0, 0, 0, 0]]}]",
                      {4}, {{-2e9, 1, 2, 2e9}, {5, 6, 7, 8}});
  };
  for (const auto* list : {"t", "c", "w[1]", "[5, 5 + min(x, 1), 7, 8]"}) {
    EXPECT_EQ(looked_up(fmt::format("{}[a(0, 0)]", list)), (Numbers{5, 6, 7, 8})) << list;
    EXPECT_EQ(looked_up(fmt::format("{}[a(0, 0) << 30]", list)), (Numbers{5, 8, 8, 8})) << list;
    EXPECT_EQ(looked_up(fmt::format("{}[int(a(0, 0) * 0.9)]", list)), (Numbers{5, 5, 6, 8}))
        << list;
  }
}

TEST(Ranks, TakeTheUpperMiddleAndSpreadNan) {
  const auto ranked = [](const char* expression, const Numbers& values) {
    return results_of(one_to_one("'Type': 'float'", expression), {4}, {values})[2];
  };
  EXPECT_EQ(ranked("median(window(a, 4, 1))", {4, 1, 3, 2}), 3);
  EXPECT_EQ(ranked("sorted(window(a, 4, 1))[1]", {4, 1, 3, 2}), 2);
  EXPECT_EQ(ranked("sorted([3, 9, 1])[-1] + median(1, 2)", {0, 0, 0, 0}), 11);
  EXPECT_TRUE(std::isnan(ranked("sorted(window(a, 4, 1))[0]", {4, 1, 3, NAN})));
}

TEST(Types, BoolAndUint32StoreAsStated) {
  const auto stored = [](const char* type) {
    return results_of(one_to_one("'Type': 'double'", "a(0, 0)", fmt::format("'Type': '{}'", type)),
                      {5}, {{0, 0.25, -3, 5e9, NAN}});
  };
  EXPECT_EQ(stored("bool"), (Numbers{0, 1, 1, 1, 1}));
  EXPECT_EQ(stored("uint32"), (Numbers{0, 0, 0, 4294967295, 0}));
}

TEST(Reductions, CoverAllChannelsOfTheComputedCellsAtEachStep) {
  const auto reduced = [](const char* op, const char* expression, const Size& size) {
    return results_of(
        one_to_one("'Type': 'uint8', 'Channels': 2", "a(1, 0)", "'Type': 'uint8', 'Feeds': 'a'") +
            fmt::format(", 'Border': 'interior', 'Steps': 2, 'Reductions': [{{'Name': 'r', 'Op': "
                        "'{}', 'Expression': '{}'}}]",
                        op, expression),
        size, {{1, 2, 3, 4, 50, 60}}, {.first_step = 7});
  };
  EXPECT_EQ(reduced("sum", "a(0, 0)", {3}), (Numbers{10, 117}));
  EXPECT_EQ(reduced("max", "a(0, 0) / 2 + step", {3}), (Numbers{9, 38}));
  EXPECT_EQ(reduced("min", "float(a(0, 0))", {1}), (Numbers{HUGE_VAL, HUGE_VAL}));
}

TEST(Names, OfAConfigHideThoseAddedLater) {
  EXPECT_EQ(results_of(one_to_one("'Type': 'uint8'", "pi + channel + nan(0, 0) + sin(0)") +
                           ", 'Constants': {'pi': 3}, 'Let': [{'Name': 'channel', 'Expression': "
                           "'10'}, {'Name': 'sin', 'Expression': '1'}],"
                           "'Stages': [{'Name': 'nan', 'Expression': '100'}]",
                       {1}, {{0}}),
            Numbers{113});
}

TEST(Shapes, ErrorsNameTheImageAndTheCause) {
  const std::string byte = "'Type': 'uint8'";
  const std::vector<std::pair<std::string, std::string>> cases{
      {one_to_one(rgb, "[a(0, 0), 1]"),
       "'b' has 2 channel(s), but reads 'a', which has 3, with no index"},
      {one_to_one(rgb, "a[3](0, 0)"), "'a' has 3 channels, so none is number 3"},
      {one_to_one(byte, "a[1](0, 0)"), "give it Channels"},
      {one_to_one(rgb, "a[0]"), "read a cell of it with a[0](0, 0)"},
      {one_to_one(rgb, "a[x](0, 0)"), "expected a constant integer"},
      {one_to_one(rgb, "[1, 2]", byte + ", 'Channels': 3"),
       "'b' has 3 channel(s), but this is a list of 2"},
      {one_to_one(byte, "[i for i in range(65)]"), "1 to 64"},
      {one_to_one(byte + ", 'Channels': 65", "1"), "from 1 to 64"},
      {one_to_one(byte + ", 'Scale': 0.3", "1"), "expected a power of two"},
      {one_to_one(byte + ", 'Axes': 'xx'", "1"), "expected some of x, y and z"},
      {one_to_one(byte + ", 'Layout': 'planer'", "1"), "did you mean 'planar'"},
      {one_to_one(byte + ", 'Scale': 2", "1") + ", 'Border': 'interior'",
       "cannot go with the Scale of 'a'"},
      {one_to_one(rgb, "a(0, 0)", byte + ", 'Feeds': 'a', 'Layout': 'planar'"),
       "the layouts must match"},
      {one_to_one(byte, "1", byte + ", 'Feeds': 'a', 'Scale': 2"), "the scales must match"},
      {one_to_one("'Type': 'float'", "[1, 2][a(0, 0)]"), "int() gives one"},
      {one_to_one(byte, "t(0, 0)") + ", 'Tables': [{'Name': 't', 'Type': 'uint8', 'Length': 2}]",
       "with t[i]"},
      {one_to_one(byte, "1") + ", 'Reductions': [{'Name': 'r', 'Op': 'mean', 'Expression': '1'}]",
       "unknown operation 'mean'"}};
  for (const auto& [members, cause] : cases)
    EXPECT_THAT(error_of([&members = members] { read_stencil(config_of(members)); }),
                HasSubstr(cause));
}

TEST(Multigrid, CutsTheResidualFiveTimesACycle) {
  const auto stencil = read_stencil(load_config("multigrid"));
  const Size size{65, 65};
  constexpr int cycles = 5;
  std::vector<Pixels> inputs(2, Pixels(cell_count(size) * sizeof(double), '\0'));
  for (std::int64_t i = 0; i < cell_count(size); ++i)
    store_element(ElementType::float64, static_cast<double>(i * i % 7),
                  &inputs[1][i * sizeof(double)]);
  std::vector<Pixels> outputs{inputs[0], Pixels(cycles * sizeof(double), '\0')};
  run_reference(stencil, size, cycles, inputs, outputs);
  const auto residual = [&](int cycle) {
    return std::sqrt(load_element(ElementType::float64, &outputs[1][cycle * sizeof(double)]));
  };
  for (int cycle = 1; cycle < cycles; ++cycle) EXPECT_GT(residual(cycle - 1) / residual(cycle), 5);
}

}  // namespace
}  // namespace stenciltune::core
