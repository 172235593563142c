#include <stenciltune/stenciltune.h>

#include <cmath>
#include <cstdio>
#include <span>
#include <stenciltune/stenciltune.hpp>

#include "base/error.hpp"

using namespace stenciltune;

struct stenciltune_library {
  Library library;
};

/// A stencil, and its description as C reads it.
struct stenciltune_stencil {
  explicit stenciltune_stencil(Stencil from) : stencil(std::move(from)) {
    const auto& d = stencil.description();
    for (const auto* group : {&d.inputs, &d.outputs}) {
      for (const auto& image : *group)
        images.push_back({image.name.c_str(), static_cast<stenciltune_type>(image.type)});
    }
    for (const auto& argument : d.arguments)
      arguments.push_back({argument.name.c_str(), argument.shape.data(), argument.shape.size()});
    description = {d.name.c_str(),   images.data(),   images.data() + d.inputs.size(),
                   arguments.data(), d.inputs.size(), d.outputs.size(),
                   arguments.size(), d.dimensions,    d.channels,
                   d.steps,          d.leaves_margin};
  }

  Stencil stencil;
  std::vector<stenciltune_image_description> images;
  std::vector<stenciltune_argument_description> arguments;
  stenciltune_description description;
};

namespace {

/// Of a fixed size, so that running out of memory can be reported too.
thread_local std::array<char, 2048> last_error{};

stenciltune_status report(stenciltune_status status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

template <class Work>
stenciltune_status guarded(const Work& work) {
  try {
    work();
    return STENCILTUNE_OK;
  } catch (const Error& error) {
    switch (error.kind()) {
      case ErrorKind::bad_input: return report(STENCILTUNE_BAD_INPUT, error.what());
      case ErrorKind::unavailable: return report(STENCILTUNE_UNAVAILABLE, error.what());
      case ErrorKind::interrupted: return report(STENCILTUNE_INTERRUPTED, error.what());
      default: return report(STENCILTUNE_FAILED, error.what());
    }
  } catch (const std::exception& error) {
    return report(STENCILTUNE_FAILED, error.what());
  }
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) core::refuse("{} is NULL", name);
  return *pointer;
}

/// Where a new object goes. It is NULL if the call fails.
template <class T>
T*& cleared(T** result, const char* name) {
  return required(result, name) = nullptr;
}

template <class T>
std::span<const T> items(const T* first, std::size_t count, const char* name) {
  return {count == 0 ? nullptr : &required(first, name), count};
}

template <class Options>
Options or_default(const Options* options) {
  return options != nullptr ? *options : Options{};
}

std::string text(const char* given) { return given != nullptr ? given : ""; }

Size to_size(const stenciltune_size& size) {
  return {size.width, size.height, size.depth == 0 ? 1 : size.depth};
}
Size size_of(const stenciltune_job* job) { return to_size(required(job, "job").size); }

JobOptions options_of(const stenciltune_job* job) {
  return {text(required(job, "job").gpu), job->channels, job->steps, job->alignment};
}

const Stencil& stencil_of(const stenciltune_stencil* stencil) {
  return required(stencil, "stencil").stencil;
}

std::vector<View> to_views(std::span<const stenciltune_view> given) {
  std::vector<View> views;
  views.reserve(given.size());
  for (const auto& view : given) {
    if (static_cast<unsigned>(view.type) > STENCILTUNE_BFLOAT16)
      core::refuse("{} is not a stenciltune_type", static_cast<int>(view.type));
    views.push_back(View(view.data, static_cast<Type>(view.type), to_size(view.size),
                         view.row_pitch, view.plane_pitch)
                        .with_channels(view.channels));
  }
  return views;
}

/// A struct that says its size must have at least the members of its first release.
template <class Struct>
void check_struct_size(const Struct& given, const char* name) {
  if (given.struct_size < sizeof given)
    core::refuse("{}->struct_size is {}; set it to the struct's sizeof", name, given.struct_size);
}

LaunchExtras to_extras(const stenciltune_launch_extras* given, const Description& description) {
  if (given == nullptr) return {};
  check_struct_size(*given, "extras");
  LaunchExtras extras{.first_step = given->first_step};
  if (given->size.width != 0) extras.size = to_size(given->size);
  const auto* pitch = given->channel_pitches;
  for (const auto* images : {&description.inputs, &description.outputs}) {
    for (std::size_t i = 0; pitch != nullptr && i < images->size(); ++i, ++pitch) {
      if (*pitch != 0) extras.channel_pitches[(*images)[i].name] = *pitch;
    }
  }
  return extras;
}

Configuration::Value value_of(const stenciltune_parameter& parameter) {
  switch (parameter.kind) {
    case STENCILTUNE_REAL: return parameter.real;
    case STENCILTUNE_BOOLEAN: return parameter.integer != 0;
    case STENCILTUNE_TEXT: return text(parameter.text);
    default: return parameter.integer;
  }
}

stenciltune_parameter to_parameter(const std::string& name, const Configuration::Value& value) {
  stenciltune_parameter parameter{name.c_str(), static_cast<stenciltune_value_kind>(value.index()),
                                  0, 0, nullptr};
  if (const auto* held = std::get_if<std::int64_t>(&value)) parameter.integer = *held;
  if (const auto* held = std::get_if<double>(&value)) parameter.real = *held;
  if (const auto* held = std::get_if<bool>(&value)) parameter.integer = *held ? 1 : 0;
  if (const auto* held = std::get_if<std::string>(&value)) parameter.text = held->c_str();
  return parameter;
}

/// A match, with all that its pointers lead to.
struct OwnedMatch : stenciltune_match {
  OwnedMatch(Match from, const stenciltune_stencil* stencil, const stenciltune_job* job)
      : stenciltune_match{}, source(std::move(from)) {
    if (source.kind == MatchKind::fallback)
      fallback_reason = stencil_of(stencil).fallback_reason(size_of(job), options_of(job));
    storage.reserve(source.configuration.values().size());
    for (const auto& [name, value] : source.configuration.values())
      storage.push_back(to_parameter(name, value));
    parameters = storage.data();
    parameter_count = storage.size();
    kind = static_cast<stenciltune_match_kind>(source.kind);
    std::copy(source.block.begin(), source.block.end(), block);
    std::copy(source.grid.begin(), source.grid.end(), grid);
    shared_bytes = source.shared_bytes;
    time_ms = source.time_ms.value_or(NAN);
    floor_ms = source.floor_ms.value_or(NAN);
    tuned_gpu = source.tuned_gpu.c_str();
    tuned_size = {source.tuned_size.width, source.tuned_size.height, source.tuned_size.depth};
    is_stale = source.is_stale ? 1 : 0;
    is_unvalidated = source.is_unvalidated ? 1 : 0;
  }

  Match source;
  std::string fallback_reason;
  std::vector<stenciltune_parameter> storage;
};

}  // namespace

const char* stenciltune_version() { return version(); }
const char* stenciltune_last_error() { return last_error.data(); }

const char* stenciltune_catalogue(size_t index) {
  static const auto names = catalogue();
  return index < names.size() ? names[index].c_str() : nullptr;
}

stenciltune_status stenciltune_library_open(const stenciltune_library_options* options,
                                            stenciltune_library** library) {
  return guarded([&] {
    auto& result = cleared(library, "library");
    const auto given = or_default(options);
    result = new stenciltune_library{Library({text(given.database), text(given.kernel_cache),
                                              text(given.worker), given.warm_cache != 0})};
  });
}

stenciltune_status stenciltune_library_reload(const stenciltune_library* library) {
  return guarded([&] { required(library, "library").library.reload(); });
}

void stenciltune_library_close(stenciltune_library* library) { delete library; }

stenciltune_status stenciltune_stencil_open(const stenciltune_library* library, const char* config,
                                            stenciltune_stencil** stencil) {
  return guarded([&] {
    auto& result = cleared(stencil, "stencil");
    result = new stenciltune_stencil(
        required(library, "library").library.stencil(&required(config, "config")));
  });
}

stenciltune_status stenciltune_stencil_with_settings(const stenciltune_stencil* stencil,
                                                     const stenciltune_parameter* settings,
                                                     size_t count, stenciltune_stencil** result) {
  return guarded([&] {
    auto& made = cleared(result, "result");
    Configuration::Values values;
    for (const auto& setting : items(settings, count, "settings"))
      values[text(setting.name)] = value_of(setting);
    made = new stenciltune_stencil(stencil_of(stencil).with_settings(values));
  });
}

void stenciltune_stencil_close(stenciltune_stencil* stencil) { delete stencil; }

stenciltune_status stenciltune_describe(const stenciltune_stencil* stencil,
                                        const stenciltune_description** description) {
  return guarded([&] {
    auto& result = cleared(description, "description");
    result = &required(stencil, "stencil").description;
  });
}

stenciltune_status stenciltune_shape_of(const stenciltune_stencil* stencil, const char* name,
                                        const stenciltune_job* job, stenciltune_shape* shape) {
  return guarded([&] {
    check_struct_size(required(shape, "shape"), "shape");
    const auto found =
        stencil_of(stencil).shape(&required(name, "name"), size_of(job), options_of(job));
    *shape = {shape->struct_size,
              static_cast<stenciltune_shape_kind>(found.kind),
              found.channels,
              found.has_own_channels,
              found.is_planar,
              found.scale,
              {found.axes[0], found.axes[1], found.axes[2]},
              {found.size.width, found.size.height, found.size.depth}};
  });
}

stenciltune_status stenciltune_best(const stenciltune_stencil* stencil, const stenciltune_job* job,
                                    stenciltune_match** match) {
  return guarded([&] {
    auto& result = cleared(match, "match");
    result = new OwnedMatch(stencil_of(stencil).best(size_of(job), options_of(job)), stencil, job);
  });
}

stenciltune_status stenciltune_tune(const stenciltune_stencil* stencil, const stenciltune_job* job,
                                    const stenciltune_tune_options* options,
                                    stenciltune_match** match) {
  return guarded([&] {
    if (match != nullptr) *match = nullptr;
    const auto given = or_default(options);
    TuneOptions tuning{text(given.budget), text(given.strategy), given.seed};
    if (given.device != nullptr) tuning.device = *given.device;
    tuning.on_progress = [&](const Progress& now) {
      const stenciltune_progress progress{now.evaluated, now.seconds, now.best_ms.value_or(NAN),
                                          now.floor_ms.value_or(NAN)};
      return given.on_progress == nullptr || given.on_progress(&progress, given.user_data) != 0;
    };
    auto best = stencil_of(stencil).tune(size_of(job), tuning, options_of(job));
    if (match != nullptr) *match = new OwnedMatch(std::move(best), stencil, job);
  });
}

const char* stenciltune_match_fallback_reason(const stenciltune_match* match) {
  return match != nullptr ? static_cast<const OwnedMatch*>(match)->fallback_reason.c_str() : "";
}

void stenciltune_match_free(stenciltune_match* match) { delete static_cast<OwnedMatch*>(match); }

stenciltune_status stenciltune_prepare(const stenciltune_stencil* stencil,
                                       const stenciltune_job* job) {
  return guarded([&] { stencil_of(stencil).prepare(size_of(job), options_of(job)); });
}

stenciltune_status stenciltune_scratch_bytes(const stenciltune_stencil* stencil,
                                             const stenciltune_job* job, size_t* bytes) {
  return guarded([&] {
    required(bytes, "bytes") = stencil_of(stencil).scratch_bytes(size_of(job), options_of(job));
  });
}

stenciltune_status stenciltune_launch(const stenciltune_stencil* stencil,
                                      const stenciltune_view* inputs, size_t input_count,
                                      const stenciltune_view* outputs, size_t output_count,
                                      void* stream, const stenciltune_launch_options* options) {
  return stenciltune_launch_with(stencil, inputs, input_count, outputs, output_count, stream,
                                 options, nullptr);
}

stenciltune_status stenciltune_launch_with(const stenciltune_stencil* stencil,
                                           const stenciltune_view* inputs, size_t input_count,
                                           const stenciltune_view* outputs, size_t output_count,
                                           void* stream, const stenciltune_launch_options* options,
                                           const stenciltune_launch_extras* extras) {
  return guarded([&] {
    const auto given = or_default(options);
    LaunchOptions launch{{}, given.steps, given.scratch, given.scratch_bytes, given.wait != 0};
    for (const auto& argument : items(given.arguments, given.argument_count, "arguments")) {
      const auto values = items(argument.values, argument.count, "an argument's values");
      launch.arguments[text(argument.name)].assign(values.begin(), values.end());
    }
    stencil_of(stencil).launch_with(to_views(items(inputs, input_count, "inputs")),
                                    to_views(items(outputs, output_count, "outputs")), stream,
                                    launch, to_extras(extras, stencil_of(stencil).description()));
  });
}
