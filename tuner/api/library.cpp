#include <dlfcn.h>

#include <algorithm>

#include <cmath>
#include "api/state.hpp"
#include "base/text.hpp"
#include "runtime/context.hpp"
#include "tuning/tune.hpp"

namespace stenciltune {
namespace {

/// JSON may follow a byte-order mark, white space or a comment, and a path may start with "//".
bool is_json_text(std::string_view config) {
  if (config.starts_with("\xef\xbb\xbf")) config.remove_prefix(3);
  std::error_code ignored;
  return (core::trim(config).starts_with('{') || config.find('\n') != std::string_view::npos ||
          config.find("{\"") != std::string_view::npos) &&
         !std::filesystem::exists(config, ignored);
}

/// Absolute, since the file is opened later, perhaps after a change of folder.
core::Path database_at(const std::string& given) {
  auto path = given.empty() ? core::default_database_path() : core::Path(given);
  std::error_code error;
  auto absolute = std::filesystem::absolute(path, error);
  return error ? path : absolute;
}

/// Beside this library, as in a build folder, or where an installation puts it.
std::string installed_command() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&installed_command), &library);
  std::error_code ignored;
  const auto folder = std::filesystem::canonical(library.dli_fname, ignored).parent_path();
  for (const auto& place : {folder, folder / STENCILTUNE_BIN_FROM_LIB}) {
    if (std::filesystem::is_regular_file(place / "stenciltune", ignored))
      return place / "stenciltune";
  }
  return "stenciltune";
}

/// The one of the current context or else the first, and -1 where a name stands in for it.
int device_for(const JobOptions& job) {
  return job.gpu.empty() ? core::current_device().value_or(0) : -1;
}

/// Those that the images of a launch can have.
std::vector<int> alignments_of(const core::Stencil& stencil) {
  int least = core::full_alignment;
  for (const auto& input : stencil.inputs) least = std::min(least, size_of(input.type));
  for (const auto& output : stencil.outputs) least = std::min(least, size_of(output.type));
  std::vector<int> alignments;
  for (int bytes = least; bytes <= core::full_alignment; bytes *= 2) alignments.push_back(bytes);
  return alignments;
}

Progress progress_of(const core::Tuned& tuned) {
  return {tuned.evaluated, tuned.seconds,
          tuned.best ? std::optional(tuned.best->timing.time_ms) : std::nullopt,
          tuned.record.baseline.floor_ms};
}

}  // namespace

Configuration::Configuration(Values values)
    : values_(std::make_shared<const Values>(std::move(values))) {}

Configuration::Configuration(std::initializer_list<std::pair<const char*, std::int64_t>> integers)
    : Configuration(Values(integers.begin(), integers.end())) {}

std::int64_t Configuration::integer(const std::string& name) const {
  const auto found = values_->find(name);
  if (found == values_->end() || !std::holds_alternative<std::int64_t>(found->second))
    core::refuse("the configuration has no integer parameter {}", core::quote(name));
  return std::get<std::int64_t>(found->second);
}

std::string to_string(const Configuration& configuration) {
  return core::to_string(configuration.values());
}
std::string to_string(MatchKind kind) { return to_string(static_cast<core::MatchKind>(kind)); }

std::vector<std::string> catalogue() { return core::catalogue_names(); }
const char* version() { return STENCILTUNE_VERSION; }

Library::Library(const LibraryOptions& options)
    : state_(new State{database_at(options.database), core::KernelCache(options.kernel_cache),
                       options.worker,
                       options.warm_cache ? core::Cache::warm : core::Cache::cold}) {}

Stencil Library::stencil(const std::string& config) const {
  return Stencil(std::make_shared<Stencil::State>(
      state_,
      is_json_text(config) ? core::parse_config(config, "config") : core::load_config(config),
      core::Configuration{}));
}

void Library::reload() const { ++state_->generation; }

const Description& Stencil::description() const { return state_->description(); }

void Stencil::find_shape(const std::string& name, Size size, const JobOptions& job,
                         Shape& shape) const {
  const auto& variant = state_->variant(job.channels);
  const auto& stencil = state_->launchable(variant).stencil();
  const auto& image = core::image_named(stencil, name);
  const auto own = image.shape();
  const auto flat_kind = image.is_table() ? Shape::Kind::table : Shape::Kind::reduction;
  shape.kind = own.is_flat() ? flat_kind : Shape::Kind::image;
  shape.channels = own.channels;
  shape.has_own_channels = image.has_own_channels || own.is_flat();
  shape.is_planar = image.is_planar;
  shape.scale = std::ldexp(1, own.scale[0]);
  shape.axes = own.axes;
  shape.size = image.stored_size(size, State::job(variant, size, job).steps);
}

Match Stencil::best(Size size, const JobOptions& job) const {
  const auto& variant = state_->variant(job.channels);
  const auto checked = State::job(variant, size, job);
  return state_->answer(variant, checked, job.gpu, device_for(job))->match;
}

std::string Stencil::fallback_reason(Size size, const JobOptions& job) const {
  const auto& variant = state_->variant(job.channels);
  const auto checked = State::job(variant, size, job);
  return state_->answer(variant, checked, job.gpu, device_for(job))->found.fallback_reason;
}

void Stencil::prepare(Size size, const JobOptions& job) const {
  const auto& variant = state_->variant(job.channels);
  const auto& problem = state_->launchable(variant);
  auto checked = State::job(variant, size, job);
  for (const int alignment :
       job.alignment != 0 ? std::vector{checked.alignment} : alignments_of(problem.stencil())) {
    checked.alignment = alignment;
    if (job.gpu.empty()) {
      const core::ContextScope context(std::nullopt);
      state_->launcher(variant, checked, context.device());
      continue;
    }
    const auto gpu = state_->gpu(variant, job.gpu, device_for(job));
    if (gpu.is_guessed) {
      core::refuse("the architecture of {} is not known; name it instead, such as sm_86",
                   core::quote(job.gpu));
    }
    const auto answer = state_->answer(variant, checked, job.gpu, device_for(job));
    const auto program = problem.program(answer->found.configuration, problem.shortened(checked));
    const auto& cache = state_->library()->kernels;
    cache.compile_together(program.sources, gpu.architecture);
    for (const auto& source : program.sources) cache.binary(source, gpu.architecture);
  }
}

void Stencil::launch(Views inputs, Views outputs, void* stream,
                     const LaunchOptions& options) const {
  launch_with(inputs, outputs, stream, options, {});
}

void Stencil::launch_with(Views inputs, Views outputs, void* stream, const LaunchOptions& options,
                          const LaunchExtras& extras) const {
  const auto& variant = state_->variant_for(inputs, outputs);
  const core::BoundImages images(state_->launchable(variant).pipeline(), inputs, outputs, options,
                                 extras);
  const core::ContextScope context(images.device(static_cast<CUstream>(stream)));
  state_->launcher(variant, images.job(), context.device())
      ->enqueue(images, static_cast<CUstream>(stream), options);
}

std::size_t Stencil::scratch_bytes(Size size, const JobOptions& job) const {
  const auto& variant = state_->variant(job.channels);
  return core::most_scratch_bytes(state_->launchable(variant).pipeline(),
                                  State::job(variant, size, job));
}

std::vector<std::string> Stencil::State::worker() const {
  auto command = core::worker_command(installed_command());
  if (!library_->worker.empty()) command.front() = library_->worker;
  return command;
}

core::TuneOptions Stencil::State::with_options(core::TuneOptions tuning, const TuneOptions& options,
                                               core::StopFlag& stop) const {
  tuning.budget =
      options.budget.empty() ? core::read_budget(config_) : core::parse_budget(options.budget);
  tuning.strategy = options.strategy.empty() ? core::read_strategy_name(config_) : options.strategy;
  tuning.seed = options.seed;
  tuning.cache = library_->cache;
  tuning.on_progress = [&](const core::Tuned& tuned) {
    if (options.on_progress && !stop && !options.on_progress(progress_of(tuned))) stop = true;
  };
  return tuning;
}

core::Tuned Stencil::State::tune(const Variant& variant, const core::Job& job,
                                 const TuneOptions& options, core::TuneOptions tuning) {
  core::StopFlag stop = false;
  tuning = with_options(std::move(tuning), options, stop);
  core::Session session({worker(), options.device ? *options.device : device_for({}), &stop});
  core::Store store(library_->database, core::Access::write);
  auto tuned = core::tune(session, store, *variant.problem, job, tuning);
  ++library_->generation;
  if (tuned.was_interrupted)
    core::fail(ErrorKind::interrupted, "tuning was stopped; its trials are stored");
  return tuned;
}

Match Stencil::tune(Size size, const TuneOptions& options, const JobOptions& job) const {
  if (!job.gpu.empty()) core::refuse("tuning takes a device's number, not a GPU's name");
  const auto& variant = state_->variant(job.channels);
  const auto checked = State::job(variant, size, job);
  const auto tuned = state_->tune(variant, checked, options);
  if (!tuned.best)
    core::fail(ErrorKind::failed, "{}: no candidate was right", state_->config().origin);
  return state_->answer(variant, checked, tuned.record.gpu, -1)->match;
}

Stencil Stencil::with_settings(const Configuration& settings) const {
  auto merged = settings.values();
  merged.insert(state_->settings().begin(), state_->settings().end());
  return Stencil(std::make_shared<State>(state_->library(), state_->config(), std::move(merged)));
}

Configuration Stencil::plain_configuration() const {
  return state_->variant(0).problem->plain_configuration();
}

}  // namespace stenciltune
