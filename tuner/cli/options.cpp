#include "cli/options.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/text.hpp"
#include "cuda/device.hpp"
#include "runtime/named_gpu.hpp"
#include "stencil/model/stencil.hpp"

namespace stenciltune::cli {
namespace {

StopFlag stop_requested = false;

void end_now(int /*signal*/) {
  constexpr std::string_view message = "stenciltune: interrupted\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
  _exit(interrupted);
}

/// Work that never looks at the flag, such as a wait for a locked database, is cut off soon after.
/// That is safe: the best trial is already stored, and workers end with their parent.
void request_stop(int /*signal*/) {
  if (stop_requested.exchange(true)) return;
  constexpr itimerval grace{.it_interval = {}, .it_value = {.tv_sec = 0, .tv_usec = 850'000}};
  std::signal(SIGALRM, end_now);
  setitimer(ITIMER_REAL, &grace, nullptr);
}

std::optional<int> counted(const char* flag, std::optional<std::int64_t> value, int most,
                           int least = 1) {
  if (value && (*value < least || *value > most))
    refuse("{} must be from {} to {}, not {}", flag, least, most, *value);
  return value;
}

}  // namespace

void CommonOptions::declare_store(const Command& command) {
  command.option("--db", "FILE", database,
                 "The database (default: $STENCILTUNE_DB, else in the XDG data folder)");
  command.flag("--json", json, "Print the result as JSON");
}

void CommonOptions::declare(const Command& command) {
  declare_store(command);
  command.option("--device", "N|cpu|reference", device_name,
                 "A GPU, the kernel emulated on the CPU, or the CPU reference");
  command.option("--channels", "N", channels, "Channels, in place of the stencil's");
  command.option("--steps", "N", steps, "Steps, in place of the config's");
  command.option("--first-step", "N", first_step,
                 "The value of `step` in the first step (default: 0)");
  command.list("--arg", "NAME=JSON", arguments, "An argument's value, in place of the config's");
  command.option("--cache", "cold|warm", cache_name,
                 "Whether timed launches read from DRAM (default) or L2");
}

void CommonOptions::declare_gpu(const Command& command) {
  command.option("--gpu", "NAME", gpu_name,
                 "Answer for this GPU model (default: the one here, else an H100)");
}

Path CommonOptions::database_path() const {
  if (database && database->empty()) refuse("--db needs a file name");
  return database ? Path(*database) : default_database_path();
}

Store CommonOptions::open_store(Access access) const { return {database_path(), access}; }

Overrides CommonOptions::overrides() const {
  Overrides result{counted("--channels", channels, max_channels),
                   counted("--steps", steps, max_steps)};
  result.first_step = counted("--first-step", first_step, max_steps - 1, 0).value_or(0);
  for (const auto& argument : arguments) {
    const auto equals = argument.find('=');
    if (equals == std::string::npos) refuse("--arg takes NAME=JSON, not {}", quote(argument));
    result.arguments.emplace_back(trim(argument.substr(0, equals)), argument.substr(equals + 1));
  }
  return result;
}

Cache CommonOptions::cache() const { return cache_name ? parse_cache(*cache_name) : Cache::cold; }

Device CommonOptions::device() const {
  const auto name = lower_case(trim(device_name.value_or("0")));
  if (name == "cpu") return {Device::Kind::emulator};
  if (name == "reference") return {Device::Kind::reference};
  const auto ordinal = parse_integer(name);
  if (!ordinal || *ordinal < 0 || *ordinal > 1023)
    refuse("--device takes a GPU's number, cpu or reference, not {}", quote(name));
  return {Device::Kind::gpu, static_cast<int>(*ordinal)};
}

Gpu CommonOptions::gpu() const {
  if (gpu_name) {
    const auto named = named_gpu(*gpu_name, {});
    // For a name that is not known, `gpu_model` refuses with a suggestion.
    return named.is_guessed ? gpu_model(*gpu_name) : named;
  }
  const auto chosen = device();
  return chosen.kind == Device::Kind::gpu && (device_name || has_gpu())
             ? describe_gpu(chosen.ordinal)
             : assumed_gpu();
}

SessionOptions CommonOptions::session_options() const {
  // The link and not its target, so that a rebuild during a run cannot change the worker.
  return {worker_command("/proc/self/exe"), device().ordinal, stop_on_signals()};
}

std::vector<Config> load_given_configs(const std::vector<std::string>& given) {
  if (given.empty())
    refuse("name a config file, a folder, or one of the catalogue: {}",
           join(catalogue_names(), ", "));
  return load_configs(given);
}

std::vector<Size> parse_sizes(const std::vector<std::string>& given) {
  std::vector<Size> sizes(given.size());
  std::transform(given.begin(), given.end(), sizes.begin(), parse_size);
  return sizes;
}

std::vector<Size> sizes_for(const Problem& problem, const std::vector<std::string>& given) {
  return given.empty() ? problem.sizes() : parse_sizes(given);
}

Configuration parse_settings(const std::vector<std::string>& settings) {
  Configuration configuration;
  for (const auto& setting : settings) parse_setting(setting, configuration);
  return configuration;
}

const StopFlag* stop_on_signals() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, request_stop);
  return &stop_requested;
}

}  // namespace stenciltune::cli
