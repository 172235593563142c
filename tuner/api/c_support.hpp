// What the C interfaces of the library and of its MPI component share.
#pragma once

#include <stenciltune/stenciltune.h>

#include <cmath>
#include <span>
#include <stenciltune/stenciltune.hpp>

#include "base/error.hpp"

/// A stencil, and its description as C reads it.
struct stenciltune_stencil {
  explicit stenciltune_stencil(stenciltune::Stencil from) : stencil(std::move(from)) {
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

  stenciltune::Stencil stencil;
  std::vector<stenciltune_image_description> images;
  std::vector<stenciltune_argument_description> arguments;
  stenciltune_description description;
};

namespace stenciltune::for_c {

/// Keeps the message for `stenciltune_last_error`.
[[gnu::visibility("default")]] stenciltune_status report(stenciltune_status status,
                                                         const char* message);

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

inline std::string text(const char* given) { return given != nullptr ? given : ""; }

inline Size to_size(const stenciltune_size& size) {
  return {size.width, size.height, size.depth == 0 ? 1 : size.depth};
}
inline Size size_of(const stenciltune_job* job) { return to_size(required(job, "job").size); }

inline JobOptions options_of(const stenciltune_job* job) {
  return {text(required(job, "job").gpu), job->channels, job->steps, job->alignment};
}

inline const Stencil& stencil_of(const stenciltune_stencil* stencil) {
  return required(stencil, "stencil").stencil;
}

inline std::vector<View> to_views(std::span<const stenciltune_view> given) {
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

inline LaunchExtras to_extras(const stenciltune_launch_extras* given,
                              const Description& description) {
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

inline LaunchOptions to_options(const stenciltune_launch_options* options) {
  const auto given = or_default(options);
  LaunchOptions launch{{}, given.steps, given.scratch, given.scratch_bytes, given.wait != 0};
  for (const auto& argument : items(given.arguments, given.argument_count, "arguments")) {
    const auto values = items(argument.values, argument.count, "an argument's values");
    launch.arguments[text(argument.name)].assign(values.begin(), values.end());
  }
  return launch;
}

inline TuneOptions to_options(const stenciltune_tune_options* options) {
  const auto given = or_default(options);
  TuneOptions tuning{text(given.budget), text(given.strategy), given.seed};
  if (given.device != nullptr) tuning.device = *given.device;
  tuning.on_progress = [given](const Progress& now) {
    const stenciltune_progress progress{now.evaluated, now.seconds, now.best_ms.value_or(NAN),
                                        now.floor_ms.value_or(NAN)};
    return given.on_progress == nullptr || given.on_progress(&progress, given.user_data) != 0;
  };
  return tuning;
}

}  // namespace stenciltune::for_c
