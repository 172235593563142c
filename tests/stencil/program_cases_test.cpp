#include <cmath>
#include <nlohmann/json.hpp>

#include "base/parallel.hpp"
#include "config/field.hpp"
#include "emulator/emulator.hpp"
#include "stencil/images.hpp"
#include "stencil/stencil_problem.hpp"
#include "support/support.hpp"
#include "trial/session.hpp"

namespace stenciltune::core {
namespace {

/// A program whose results were worked out elsewhere, its reals in double precision.
class ProgramCase {
 public:
  ProgramCase(const Field& given, const Path& file)
      : name(given.at("name").text()),
        problem(parse_config(R"({"Stencil": )" + to_text(given.at("Stencil").json()) + "}", file)),
        job(problem.job(parse_size(given.at("size").text()))),
        workload{name, buffers_for(problem.pipeline(), problem.stencil(), job)},
        stated_(given.at("out").json()) {
    const auto& stencil = problem.stencil();
    std::vector<Pixels> inputs;
    for (const auto& input : stencil.inputs) {
      auto& pixels = inputs.emplace_back(input.stored_bytes(job.size, job.steps), '\0');
      const auto values = given.at("in").at(input.name).items();
      for (std::size_t i = 0; i < pixels.size() / size_of(input.type); ++i)
        store_element(input.type, values.at(i).real(), &pixels[i * size_of(input.type)]);
    }
    for (const auto& output : stencil.outputs)
      results_.emplace_back(output.stored_bytes(job.size, job.steps), unwritten);
    run_reference(stencil, job.size, job.steps, inputs, results_);
    auto buffer = workload.buffers.begin();
    for (std::size_t i = 0; i < inputs.size(); ++i, ++buffer)
      buffer->contents = laid_out(*buffer, inputs[i]);
    for (std::size_t i = 0; i < results_.size(); ++i, ++buffer)
      buffer->expected = laid_out(*buffer, results_[i]);
  }

  void expect_stated_results() const {
    for (std::size_t i = 0; i < results_.size(); ++i) {
      const auto& output = problem.stencil().outputs[i];
      const std::size_t bytes = size_of(output.type);
      std::size_t at = 0;
      for (const auto& value : stated_.at(output.name)) {
        if (value.is_null()) {
          EXPECT_EQ(results_[i].substr(at, bytes), std::string(bytes, unwritten)) << name;
        } else {
          const double share =
              output.type == ElementType::float64 && problem.stencil().compute_type == output.type
                  ? 1e-11
                  : 1e-4;
          const double tolerance =
              is_real(output.type) ? share * std::max(1.0, std::fabs(value.get<double>())) : 0;
          EXPECT_NEAR(load_element(output.type, &results_[i][at]), value, tolerance) << name;
        }
        at += bytes;
      }
      EXPECT_EQ(at, results_[i].size()) << name;
    }
  }

  std::string name;
  StencilProblem problem;
  Job job;
  Workload workload;  ///< It expects the reference's bits.

 private:
  static constexpr char unwritten = '\x5b';
  Json stated_;
  std::vector<Pixels> results_;
};

/// Those that are kept beside the repository, if any are.
std::vector<ProgramCase> program_cases() {
  std::vector<ProgramCase> cases;
  for (const auto* name : {"stages.json", "shapes.json", "windows.json"}) {
    const auto file = source_folder() / "../shared/cases" / name;
    if (!std::filesystem::exists(file)) continue;
    const auto list = parse_config(R"({"cases": )" + read_file(file, 1 << 22) + "}", file);
    for (const auto& given : list.root().items_at("cases")) cases.emplace_back(given, file);
  }
  return cases;
}

TEST(ProgramCases, OnTheReferenceAndTheEmulator) {
  const auto cases = program_cases();
  if (cases.empty()) GTEST_SKIP() << "no cases";
  parallel_for(cases.size(), [&](std::size_t i) {
    const auto& tested = cases[i];
    tested.expect_stated_results();
    const auto configuration = tested.problem.first_pick(assumed_gpu(), tested.job);
    EXPECT_EQ(Emulator({})
                  .validate(tested.problem.program(configuration, tested.job), tested.workload)
                  .reason,
              "");
  });
}

using GpuProgramCases = GpuTest;

TEST_F(GpuProgramCases, WithThePlainKernelsAndTheLikeliestWinners) {
  const auto cases = program_cases();
  if (cases.empty()) GTEST_SKIP() << "no cases";
  Session session({worker_command(built_program("stenciltune"))});
  std::vector<std::pair<const ProgramCase*, Compilation>> runs;
  for (const auto& tested : cases) {
    auto configurations = tested.problem.starting_points(session.gpu(), tested.job);
    configurations.resize(std::min<std::size_t>(configurations.size(), 4));
    configurations.push_back(tested.problem.plain_configuration());
    for (const auto& configuration : configurations)
      runs.emplace_back(&tested,
                        session.compile(tested.problem.program(configuration, tested.job)));
  }
  for (const auto& [tested, compilation] : runs)
    EXPECT_EQ(Session::Slot(session, tested->workload)
                  .validate(compilation.executable(nullptr), 10)
                  .reason,
              "");
}

}  // namespace
}  // namespace stenciltune::core
