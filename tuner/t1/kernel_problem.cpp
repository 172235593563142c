#include "t1/kernel_problem.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "space/nearest_valid.hpp"
#include "t1/resizing.hpp"

namespace stenciltune::core {
namespace {

std::string version_of(const UserKernel& kernel) {
  auto text = kernel.file.kernel_name() + kernel.file.version();
  for (const auto* formula : kernel.shape.formulas()) text += "|" + formula->canonical_text();
  return text;
}

ProblemIdentity identity_of(const Specification& specification, const Configuration& defaults) {
  const auto& file = specification.kernel.file;
  auto content = file.file_name() + "|" + file.kernel_name();
  auto code = version_of(specification.kernel);
  if (const auto type = specification.section.find("GlobalSizeType"))
    code += lower_case(trim(type->text()));
  for (const auto& argument : specification.arguments) {
    content +=
        fmt::format("|{} {} {} {} {}", static_cast<int>(argument.memory),
                    static_cast<int>(argument.type.format.kind), argument.type.format.bytes,
                    argument.type.components, argument.size ? argument.size->canonical_text() : "");
    code += fmt::format("|{} {}", argument.is_constant, argument.data.fingerprint());
  }
  const auto& expectations = specification.expectations;
  auto criteria = expectations.fingerprint();
  if (expectations.needs_reference_run()) {
    criteria +=
        specification.reference ? version_of(*specification.reference) : to_string(defaults);
  }
  // A parameter with one value, such as a filter's width, often changes what is computed.
  for (const auto& [name, values, default_value] : specification.parameters) {
    if (values.size() == 1 &&
        std::count(block_size_names.begin(), block_size_names.end(), name) == 0)
      criteria += fmt::format("|{}={}", name, to_string(values.front()));
  }
  return {specification.config.name, content_hash(content),
          content_hash(code) + "+" + content_hash(criteria), expectations.validation()};
}

/// Why a configuration cannot be launched, or nothing.
std::string launch_obstacle(const Specification& specification, const Configuration& configuration,
                            const Size& size, const Gpu& gpu) {
  try {
    specification.kernel.shape.launch(specification.problem_size.extents(size, configuration),
                                      configuration, gpu);
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

/// Remembers its answers, since few of the parameters shape a launch.
Constraint launch_constraint(const std::shared_ptr<const Specification>& specification,
                             const Size& size, const Gpu& gpu) {
  auto names = specification->problem_size.tuned_names();
  names.insert(block_size_names.begin(), block_size_names.end());
  for (const auto* formula : specification->kernel.shape.formulas())
    names.insert(formula->tuned_names().begin(), formula->tuned_names().end());
  std::vector<std::size_t> used;
  for (std::size_t i = 0; i < specification->parameters.size(); ++i) {
    if (names.contains(specification->parameters[i].name)) used.push_back(i);
  }
  struct Answers {
    std::mutex mutex;
    std::map<Point, bool> by_values;
  };
  const auto answers = std::make_shared<Answers>();
  return {used.empty() ? 0 : used.back(),
          [=](const Point& point) {
            Point values(used.size());
            for (std::size_t i = 0; i < used.size(); ++i) values[i] = point[used[i]];
            const std::lock_guard lock(answers->mutex);
            const auto [answer, is_new] = answers->by_values.try_emplace(values);
            if (!is_new) return answer->second;
            Configuration configuration;
            for (const auto i : used) {
              const auto& parameter = specification->parameters[i];
              configuration[parameter.name] = parameter.values[point[i]];
            }
            answer->second = launch_obstacle(*specification, configuration, size, gpu).empty();
            return answer->second;
          },
          used};
}

}  // namespace

KernelProblem::KernelProblem(const Config& config, const Overrides& overrides,
                             const Checking& checking)
    : specification_(std::make_shared<const Specification>(
          read_specification(config, checking, overrides.arguments))),
      own_size_(specification_->problem_size.own()) {
  if (overrides.channels || overrides.steps || overrides.first_step != 0)
    refuse("{}: --first-step, --channels and --steps apply to stencils, not to your own kernel",
           config.origin);
  const auto defaults = KernelProblem::plain_configuration();
  identity_ = identity_of(*specification_, defaults);
  if (!specification_->problem_size.is_given()) own_size_ = size_of_default_launch();
  KernelProblem::program(defaults, {own_size_});  // Checks the scalars.
}

Size KernelProblem::size_of_default_launch() const {
  const auto launch =
      specification_->kernel.shape.launch({}, KernelProblem::plain_configuration(), assumed_gpu());
  const auto threads = [&](std::size_t axis) {
    return std::min(max_extent, std::int64_t{launch.grid[axis]} * launch.block[axis]);
  };
  return {threads(0), threads(1), threads(2)};
}

Job KernelProblem::job(const Size& size) const {
  if (size != own_size_) check_resizable(*specification_, size);
  return {size};
}

Space KernelProblem::space(const Gpu& gpu, const Job& job) const {
  auto space = space_at_size(specification_->config, job.size);
  space.constraints.push_back(launch_constraint(specification_, job.size, gpu));
  return space;
}

std::vector<Configuration> KernelProblem::starting_points(const Gpu& gpu, const Job& job) const {
  return {fitted({}, gpu, job)};
}

Configuration KernelProblem::plain_configuration() const {
  return KernelProblem::fitted({}, assumed_gpu(), {own_size_});
}

bool KernelProblem::can_borrow(const Configuration& configuration, const Gpu& gpu,
                               const Job& job) const {
  const auto valid = space(gpu, job);
  const auto point = closest_point(valid, configuration);
  // As text, since a winners file may have 32.0 for 32.
  return to_string(valid.configuration(point)) == to_string(configuration) && valid.contains(point);
}

Configuration KernelProblem::fitted(const Configuration& configuration, const Gpu& gpu,
                                    const Job& job) const {
  const auto valid = KernelProblem::space(gpu, job);
  if (const auto point = nearest_valid(valid, configuration)) return valid.configuration(*point);
  const auto closest = valid.configuration(closest_point(valid, configuration));
  const auto obstacle = launch_obstacle(*specification_, closest, job.size, gpu);
  if (!obstacle.empty()) refuse("{}; no configuration can be launched", obstacle);
  fail(ErrorKind::failed, "{}: no configuration meets its conditions and can be launched",
       specification_->config.origin);
}

Configuration KernelProblem::with_settings(const Configuration& base, const Configuration& settings,
                                           const Gpu& gpu, const Job& job) const {
  const auto& origin = specification_->config.origin;
  auto valid = space(gpu, job);
  auto wanted = settings;
  wanted.insert(base.begin(), base.end());
  const auto closest = closest_point(valid, wanted);
  std::vector<std::string> known;
  known.reserve(valid.parameters.size());
  for (const auto& parameter : valid.parameters) known.push_back(parameter.name);
  for (const auto& [name, value] : settings) {
    const std::size_t index = std::find(known.begin(), known.end(), name) - known.begin();
    if (index == known.size())
      refuse("{}: unknown parameter {}{}", origin, quote(name), suggest(name, known));
    if (to_string(valid.parameters[index].values[closest[index]]) != to_string(value))
      refuse("{}: {} is not among the Values of {}", origin, quote(to_string(value)), name);
    valid.constraints.push_back(
        {index,
         [index, fixed = closest[index]](const Point& point) { return point[index] == fixed; },
         {index}});
  }
  const auto point = nearest_valid(valid, wanted);
  if (!point) refuse("{}: no valid configuration has {}", origin, to_string(settings));
  return valid.configuration(*point);
}

Program KernelProblem::program(const Configuration& configuration, const Job& job) const {
  return specification_->program(specification_->kernel, configuration, job.size, assumed_gpu());
}

void KernelProblem::add_reference(Workload& workload, const Job& job) const {
  constexpr int max_spares = 16;
  const auto gpu = assumed_gpu();
  const auto defaults = fitted({}, gpu, job);
  const auto& reference = specification_->reference;
  if (!reference) {
    workload.reference = program(defaults, job);
    workload.reference_name = fmt::format(
        "nothing can be validated; give the parameters Defaults that work, or tune with "
        "--no-validate: the default configuration ({})",
        to_string(defaults));
    return;
  }
  workload.reference = specification_->program(*reference, defaults, job.size, gpu);
  // The candidates' kernel may share its file, and keep it from compiling under these macros.
  if (!LaunchShape::is_given_in(specification_->section.at("ReferenceKernel"))) return;
  const auto valid = space(gpu, job);
  Random random(0);  // NOLINT(cert-msc51-cpp): the reference must be the same in every run.
  for (int i = 0; i < max_spares; ++i) {
    const auto point = valid.sample(random);
    if (!point) break;
    workload.spare_references.push_back(
        specification_->program(*reference, valid.configuration(*point), job.size, gpu));
  }
}

Workload KernelProblem::workload(const Job& job) const {
  const std::lock_guard lock(mutex_);
  if (last_workload_ && last_workload_->label == to_string(job.size)) return *last_workload_;
  const auto& expectations = specification_->expectations;
  Workload workload{to_string(job.size),
                    expectations.buffers(specification_->arguments,
                                         specification_->problem_size.extents(job.size))};
  if (expectations.needs_reference_run()) add_reference(workload, job);
  last_workload_ = workload;
  return workload;
}

}  // namespace stenciltune::core
