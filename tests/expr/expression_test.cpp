#include "base/text.hpp"
#include "expr/evaluate.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

using Examples = std::vector<std::pair<std::string, std::string>>;

/// As Python prints it.
std::string shown(const Value& value) {
  if (value.is_bool()) return value.truth() ? "True" : "False";
  if (value.is_integer()) return std::to_string(value.integer());
  if (value.is_real()) {
    const auto text = fmt::format("{:#}", value.real());
    return text.ends_with('.') ? text + "0" : text;  // As {fmt} ends it from version 10 on.
  }
  if (value.is_text()) return "'" + value.text() + "'";
  std::vector<std::string> items;
  for (const auto& item : value.list()) items.push_back(shown(item));
  return "[" + join(items, ", ") + "]";
}

std::string result_of(const std::string& text) {
  Environment environment;
  environment.define("size", std::int64_t{8});
  std::string result;
  const auto error = error_of([&] { result = shown(evaluate(text, environment)); });
  return result.empty() ? error : result;
}

void expect_results(const Examples& examples) {
  for (const auto& [text, result] : examples) EXPECT_EQ(result_of(text), result) << text;
}

void expect_errors(const Examples& examples) {
  for (const auto& [text, cause] : examples)
    EXPECT_THAT(result_of(text), HasSubstr(cause)) << text.substr(0, 80);
}

std::string repeated(std::string_view text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

TEST(Expression, HasPythonsPrecedence) {
  expect_results({{"1 + 2 * 3 - 4", "3"},
                  {"-2 ** 2", "-4"},
                  {"2 ** 3 ** 2", "512"},
                  {"2 ** -1", "0.5"},
                  {"100 // 7 % 4 * 2", "4"},
                  {"1 << 2 + 1", "8"},
                  {"6 | 1 ^ 3 & 5", "6"},
                  {"5 & 1 == 1", "True"},
                  {"not 1 == 2 and 0 or 7", "7"},
                  {"1 if 0 else 2 if 0 else 3", "3"},
                  {"~size", "-9"}});
}

TEST(Expression, HasPythonsArithmetic) {
  expect_results(
      {{"[-7 // 2, 7 // -2, -7 % 2, 7 % -2, -7 >> 1]", "[-4, -4, 1, -1, -4]"},
       {"[-7.5 // 2, -7.5 % 2, 1 // 0.1]", "[-4.0, 0.5, 9.0]"},
       {"[6 / 3, True + True, int(-2.9), float(2), abs(-3)]", "[2.0, 2, -2, 2.0, 3]"},
       {"[0x1F, 0b101, 0o17, 1_000, 1e3, .5, 2.]", "[31, 5, 15, 1000, 1000.0, 0.5, 2.0]"},
       {"2 ** 62 - 1 + 2 ** 62", "9223372036854775807"},
       {"[(-1) ** (10 ** 18 + 1), 0 ** 0, -1 >> 100]", "[-1, 1, -1]"}});
}

TEST(Expression, ChainsComparisonsAndShortCircuits) {
  expect_results(
      {{"[1 < 2 <= 2, 3 > 2 > 2, 1 == 1.0, 'a' < 'b', 'a' == 1]",
        "[True, False, True, True, False]"},
       {"[0 and 1 / 0, 4 or 1 / 0, 2 < 1 < 1 / 0, 1 if size else 1 / 0]", "[0, 4, False, 1]"},
       {"[size in (4, 8), size not in range(9)]", "[True, False]"}});
}

TEST(Expression, MakesLists) {
  expect_results(
      {{"[2 ** i for i in range(4)] + [3] * 2", "[1, 2, 4, 8, 3, 3]"},
       {"[10 * j + i for j in range(3) if j != 1 for i in range(j)]", "[20, 21]"},
       {"[list(range(10, 0, -4)), list(range(3, 1))]", "[[10, 6, 2], []]"},
       {"[[size for size in [1]], size]", "[[1], 8]"},
       {"[sum(i * i for i in range(4)), sum([1, 2], 10), len([[], []])]", "[14, 13, 2]"},
       {"[min(3, 1, 2), max([3, 1, 4]), [[1, 2], [3, 4]][-1][0], (5), (5,)]", "[1, 4, 3, 5, [5]]"},
       {"\t1 +\r\n 2 ", "3"}});
}

TEST(Expression, ALoopUnpacksLists) {
  expect_results(
      {{"[10 * j + i for i, j in [(1, 2), [3, 4]] if i < j]", "[21, 43]"},
       {"[[[w, j, size] for (size, j), w, in [((1, 2), 3)]], size]", "[[[3, 2, 1]], 8]"},
       {"[[a, b, c] for (a) in [[1]] for b, in [[2]] for [c] in [[3]]]", "[[[1], 2, 3]]"}});
  expect_errors({{"[i for i, j in [(1, 2, 3)]]", "unpacks 2 items from a list of 3"},
                 {"[i for i, in [(1, 2)]]", "unpacks 1 item from a list of 2"},
                 {"[i for i, j in range(3)]", "expected a list"},
                 {"[i for i j in []]", "expected 'in'"},
                 {"[i for i, 1 in []]", "expected a name"},
                 {"[i for " + repeated("(", 100'000), "nested deeper than the limit of 100"}});
  EXPECT_THAT(free_names(parse_expression("[i + j + k + n for i, (j, k) in k]")),
              testing::ElementsAre("k", "n"));
}

TEST(Expression, ErrorsNameTheColumnAndTheCause) {
  expect_errors({{"2 * szie", "column 5: unknown name 'szie'; did you mean 'size'?"},
                 {"rnage(3)", "did you mean 'range'?"},
                 {"(1 + 2", "column 7: expected ')', found the end"},
                 {"1 2", "column 3: expected an operator"},
                 {"1 && 2", "write 'and' and 'or'"},
                 {"1 − 2", "unexpected character '−'"},
                 {"0.5f", "'0.5f' is not a number"},
                 {"size % 0", "division by zero"},
                 {"[1][1]", "index 1 is outside a list of 1 items"},
                 {"1.0 << 1", "bit operators need integers"},
                 {"range(1, 2, 0)", "step of a range cannot be 0"},
                 {"max([])", "needs at least one value"},
                 {"len(1, 2)", "len() takes 1 argument, not 2"},
                 {"__import__('os')", "unknown name '__import__'"},
                 {"size.real", "unexpected character '.'"},
                 {"", "expected a value"}});
}

TEST(Expression, RefusesWhatIsPastItsLimits) {
  expect_errors(
      {{"range(10 ** 12)", "past the limit of 262144"},
       {"[0] * 10 ** 18", "past the limit of 262144"},
       {"[[0] * 1000] * 1000", "past the limit of 262144"},
       {"['" + repeated("a", 1000) + "'] * 1000", "past the limit of 262144"},
       {"9 ** 9 ** 9", "does not fit in 64 bits"},
       {"1 << 10 ** 9", "does not fit in 64 bits"},
       {"9223372036854775808", "does not fit in 64 bits"},
       {"int(1e300)", "does not fit in 64 bits"},
       {"[0 for i in range(10 ** 5) for j in range(10 ** 5) if 0]", "limit of 2000000 operations"},
       {repeated("(", 100'000), "nested deeper than the limit of 100"},
       {repeated("-", 100'000) + "1", "nested deeper than the limit of 100"},
       {repeated("1 if 0 else ", 1000) + "1", "nested deeper than the limit of 100"},
       {repeated("[", 17) + repeated("]", 17), "lists nest deeper than the limit of 16"},
       {repeated("1+", 100'001), "limit of 200000 tokens"},
       {repeated("a", 201), "limit of 200 characters"}});
  EXPECT_EQ(result_of(repeated("1+", 50'000) + "1"), "50001");
}

TEST(Expression, KnowsWhichNamesItTakesFromOutside) {
  EXPECT_THAT(free_names(parse_expression("sum(i * a for i in range(n) if i < j) + max(b, 1)")),
              testing::ElementsAre("a", "b", "j", "n"));
}

}  // namespace
}  // namespace stenciltune::core
