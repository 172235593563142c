#include "base/text.hpp"
#include "space/read_space.hpp"
#include "stencil/stencil_problem.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

const std::string clean = R"json({
  "Stencil": {
    "Inputs": [{"Name": "src", "Type": "float"}],
    "Constants": {"k": 2},
    "Arguments": [{"Name": "gain", "Type": "int16", "Value": [1, 2], "Range": [0, 9]}],
    "Outputs": [{"Name": "dst", "Type": "float", "Expression": "src(1, 0) * k * gain[1]", "Feeds": "src"}],
    "Border": "reflect101",
    "Steps": 4,
    "Sizes": ["1920x1080"]
  }
})json";

std::string summary_of(const Config& config, const Overrides& overrides = {}) {
  const auto stencil = read_stencil(config, overrides);
  return fmt::format("{} {} {} {}", identity_of(stencil), stencil.steps,
                     to_string(stencil.sizes.at(0)), stencil.arguments.at(0).values.back());
}

Config changed(std::string_view from, std::string_view to) {
  EXPECT_THAT(clean, HasSubstr(std::string(from)));
  return parse_config(replace_all(clean, from, to), "blur.json");
}

std::string error_after(std::string_view from, std::string_view to) {
  return error_of([&] { StencilProblem{changed(from, to)}; });
}

const Config clean_config = parse_config(clean, "blur.json");

TEST(StencilConfig, AsPeopleSaveItMeansTheSame) {
  for (const auto& [from, to] : std::vector<std::pair<std::string, std::string>>{
           {"{\n  \"Stencil", "\xef\xbb\xbf{\n  \"Stencil"},
           {"\n", "\r\n"},
           {"\n", " // a note\n"},
           {"\"Steps\"", "/* a\n note */ \"Steps\""},
           {"\"float\"", "\"Float32\""},
           {"reflect101", " MIRROR "},
           {"\"reflect101\"", R"(["Reflect_101", "mirror"])"},
           {"1920x1080", "1920X1080"},
           {R"(["1920x1080"])", R"("1920 × 1080")"},
           {"\"Steps\": 4", R"("Steps": "4", "Channels": null)"},
           {"\"Steps\": 4", "\"Steps\": 4.0"},
           {"\"Stencil\"", R"("$schema": "T1.json", "comment": "mine", "Stencil")"},
           {"\"k\": 2", R"("k": "z - a", "z": "a + 2", "a": 5)"}}) {
    EXPECT_EQ(summary_of(changed(from, to)), summary_of(clean_config)) << to;
  }
}

TEST(StencilConfig, IsFoundByFileFolderOrCatalogueName) {
  const TemporaryFolder temporary;
  const auto folder = temporary.path() / "données 画像";
  std::filesystem::create_directory(folder);
  EXPECT_THAT(error_of([&] { load_configs({folder}); }), HasSubstr("has no .json files"));
  for (const auto* name : {"flou é.JSON", "a.json", "._a.json", "notes.txt"})
    write_file(folder / name, clean);
  std::vector<std::string> names;
  for (const auto& config : load_configs({folder, folder / "notes.txt", "jacobi"}))
    names.push_back(config.name);
  EXPECT_THAT(names, testing::ElementsAre("a", "flou é", "notes", "jacobi"));
  EXPECT_THAT(error_of([] { load_config("jacobbi"); }), HasSubstr("did you mean 'jacobi'?"));
}

TEST(StencilConfig, ErrorsNameTheFileTheKeyAndTheCause) {
  // clang-format off
  for (const auto& [from, to, message] : std::vector<std::array<std::string, 3>>{
    {"\"Border\"", "\"Boarder\"", "Stencil: unknown key 'Boarder'; did you mean 'Border'?"},
    {"\"Feeds\"", "\"feeds\"", "Stencil.Outputs[0]: unknown key 'feeds'; did you mean 'Feeds'?"},
    {"\"Stencil\"", "\"stencil\"", "the key 'Stencil' is missing; is 'stencil' meant to be it?"},
    {"\"Stencil\"", R"("Budgets": [], "Stencil")", "unknown key 'Budgets'; did you mean 'Budget'?"},
    {"\"Stencil\"", R"("Channels": 3, "Stencil")", "Channels: this key belongs inside the Stencil section"},
    {"\"Steps\": 4", R"("Steps": 4, "Steps": 5)", "the key 'Steps' is given twice"},
    {"\"Steps\": 4,", "\"Steps\": 4", "not valid JSON in UTF-8: parse error at line 9"},
    {"\"Steps\": 4", "\"Steps\": 0", "Stencil.Steps: expected a whole number from 1 to"},
    {"\"Steps\": 4", "\"Channels\": 65", "Stencil.Channels: expected a whole number from 1 to 64, not 65"},
    {"\"Steps\": 4", R"("ComputeType": "half")", "Stencil.ComputeType: expected float or double"},
    {R"(, "Feeds": "src")", "", "Stencil: 4 Steps need an output that Feeds an input"},
    {R"("Feeds": "src")", R"("Feeds": "scr")", "Stencil.Outputs[0].Feeds: there is no input 'scr'; did you mean 'src'?"},
    {R"("float"}])", R"("double"}])", "Stencil.Outputs[0].Feeds: 'dst' is float but 'src' is double"},
    {R"("float"}])", R"("flaot"}])", "Stencil.Inputs[0].Type: unknown type 'flaot'; did you mean 'float'?"},
    {"\"reflect101\"", R"(["wrap", "wrap", "wrap"])", "Stencil.Border: a 2D stencil takes one border or a list of 2, not 3"},
    {"1920x1080", "1920*1080", "Stencil.Sizes[0]: '1920*1080' is not a size"},
    {"\"dst\"", "\"k\"", "Stencil.Outputs[0].Name: the name 'k' is used twice"},
    {"\"k\": 2", R"("k": "k + 1")", "Stencil.Constants.k: 'k' is defined in terms of itself"},
    {"[1, 2]", "[1, 10]", "Stencil.Arguments[0].Value: 10 is outside its Range of 0 to 9"},
    {"[1, 2]", "[1, 2.5]", "Stencil.Arguments[0].Value: 2.5 is not a value of type int16"},
    {"* k", "* scr(0, 0)", "Stencil.Outputs[0].Expression, column 13: unknown name 'scr'; did you mean 'src'?"},
    {"src(1, 0)", "src", "Stencil.Outputs[0].Expression, column 1: 'src' is an image; read a cell of it with src(0, 0)"},
    {"src(1, 0)", "src(x, 0)", "Stencil.Outputs[0].Expression, column 1: expected a constant integer"},
    {"src(1, 0)", "correlate(src, [[1], [1, 2]])", "Stencil.Outputs[0].Expression, column 1: the rows of the weights differ"},
    {"\"Stencil\"", R"("ConfigurationSpace": {"TuningParameters": [{"Name": "use_shmen", "Values": [1]}]}, "Stencil")",
     "ConfigurationSpace.TuningParameters[0].Name: unknown parameter 'use_shmen'; did you mean 'use_shmem'?"},
  }) {
    EXPECT_THAT(error_after(from, to), testing::StartsWith("blur.json: " + message));
  }
  // clang-format on
  EXPECT_THAT(error_of([] {
                read_stencil(filter_config("uint8", "uint8", "src(1, 0)",
                                           R"("Border": "constant", "BorderValue": -1,)"));
              }),
              HasSubstr("BorderValue: -1 is not a value of 'src', which is uint8"));
}

TEST(StencilConfig, RefusesWhatIsPastItsLimits) {
  EXPECT_THAT(error_after("\"Steps\"", std::string(3 << 20, ' ') + "\"Steps\""),
              HasSubstr("larger than the limit of 2 MiB"));
  EXPECT_THAT(error_after("[1, 2]", std::string(100'000, '[')), HasSubstr("limit of 32 levels"));
  EXPECT_THAT(error_after("[1, 2]", "\"[1] * 3000\""), HasSubstr("limit of 2100 values"));
  EXPECT_THAT(error_after("src(1, 0)", "src(1025, 0)"), HasSubstr("limit of 1024"));
  EXPECT_THAT(error_after("src(1, 0)", "sum(window(src, 999, 999, 999))"),
              HasSubstr("limit of 262144"));
  EXPECT_THAT(error_after("src(1, 0)",
                          "sum(src(i, j) // (i + j + 1) for i in range(200) for j in range(200))"),
              HasSubstr("limit of 20000 reads and operations"));
  EXPECT_THAT(error_after("src(1, 0)", "src(1, 0) ** 10 ** 9"), HasSubstr("at most 64"));
  EXPECT_THAT(
      error_after("src(1, 0)",
                  "sum(median([src(i, j) * (i + j + 1) for i in range(49)]) for j in range(49))"),
      HasSubstr("medians are past the limit of 2048 values"));
  EXPECT_THAT(error_after("1920x1080", "99999999999x1"), HasSubstr("each extent must be"));
}

TEST(StencilConfig, RefusesASpaceThatIsPastItsLimits) {
  const auto error_for = [](int count, const std::string& values, const std::string& condition) {
    std::vector<std::string> parameters(count);
    for (int i = 0; i < count; ++i)
      parameters[i] = fmt::format(R"({{"Name": "p{}", "Values": "{}"}})", i, values);
    const auto text = fmt::format(
        R"({{"ConfigurationSpace": {{"TuningParameters": [{}], "Conditions": ["{}"]}}}})",
        join(parameters, ","), condition);
    return error_of([&] { read_space(parse_config(text, "space.json")); });
  };
  EXPECT_EQ(error_for(256, "range(100)", "p0 < p255"), "no error");
  EXPECT_THAT(error_for(257, "[1]", "1"), HasSubstr("limit of 256 items"));
  EXPECT_THAT(error_for(1, "range(10001)", "1"), HasSubstr("limit of 10000 values"));
  EXPECT_THAT(error_for(256, "range(10000)", "1"), HasSubstr("limit of 2000000 operations"));
  EXPECT_THAT(error_for(1, "range(10000)", join(std::vector<std::string>(1000, "p0"), " and ")),
              HasSubstr("limit of 2000000 operations"));
  EXPECT_THAT(error_for(1, "[1]", std::string(10'001, ' ')),
              HasSubstr("limit of 10000 characters"));
}

TEST(StencilConfig, OverridesAreCheckedLikeTheFile) {
  const auto stencil = read_stencil(clean_config, {3, 7, {{"gain", "[4, 5]"}}});
  EXPECT_EQ(stencil.channels, 3);
  EXPECT_EQ(stencil.steps, 7);
  EXPECT_THAT(stencil.arguments[0].values, testing::ElementsAre(4, 5));
  const auto error_with = [](const std::string& name, const std::string& value) {
    return error_of([&] { read_stencil(clean_config, {.arguments = {{name, value}}}); });
  };
  EXPECT_EQ(error_with("gain", "[4]"), "argument 'gain': expected a list of 2 items, not 1");
  EXPECT_THAT(error_with("gain", "[4, 50]"), HasSubstr("outside its Range"));
  EXPECT_THAT(error_with("gian", "1"), HasSubstr("did you mean 'gain'?"));
}

TEST(StencilConfig, ComputesInDoubleWhereAFloatCouldNotHoldAnImage) {
  const auto type_for = [](const std::string& input, const std::string& output) {
    return to_string(read_stencil(filter_config(input, output, "src(0, 0) / 3")).compute_type);
  };
  EXPECT_EQ(type_for("uint16", "half"), "float");
  EXPECT_EQ(type_for("int32", "float"), "double");
  EXPECT_EQ(type_for("uint8", "double"), "double");
}

TEST(StencilConfig, ItsIdentityIsWhatItComputes) {
  const auto is_same_after = [](std::string_view from, std::string_view to) {
    return identity_of(read_stencil(changed(from, to))) == identity_of(read_stencil(clean_config));
  };
  EXPECT_TRUE(is_same_after("src", "other"));
  EXPECT_TRUE(is_same_after("[1, 2]", "[3, 4]"));
  EXPECT_TRUE(is_same_after("\"Steps\": 4", "\"Steps\": 9"));
  EXPECT_TRUE(is_same_after("* k", "* (1 + 1)"));
  EXPECT_FALSE(is_same_after("\"k\": 2", "\"k\": 3"));
  EXPECT_FALSE(is_same_after("src(1, 0)", "src(0, 1)"));
  EXPECT_FALSE(is_same_after("float", "half"));
  EXPECT_FALSE(is_same_after("reflect101", "reflect"));
  EXPECT_FALSE(is_same_after("\"Steps\": 4", "\"Channels\": 2"));
}

TEST(StencilConfig, NoneOfItsTextReachesTheKernel) {
  const auto source_of = [](const Config& config) {
    const StencilProblem problem(config);
    const auto job = problem.job({64, 64});
    return problem.program(problem.first_pick(assumed_gpu(), job), job).sources[0];
  };
  const auto source = source_of(clean_config);
  EXPECT_EQ(source_of(changed("src", "__syncthreads")), source);
  EXPECT_EQ(source_of(changed("gain", "template")), source);
  EXPECT_EQ(
      source_of(changed("\"Stencil\"", R"("General": {"BenchmarkName": "*/\n#error"}, "Stencil")")),
      source);
  EXPECT_THAT(error_after("\"dst\"", "\"a; b\""), HasSubstr("'a; b' cannot be a name"));
  EXPECT_THAT(error_after("* k", "* 'a; b'"), HasSubstr("expected a number, not a string"));
}

}  // namespace
}  // namespace stenciltune::core
