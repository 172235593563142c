#include <algorithm>
#include <cstdio>

#include "api/c_support.hpp"

using namespace stenciltune;
using namespace stenciltune::for_c;

struct stenciltune_library {
  Library library;
};

namespace {

/// Of a fixed size, so that running out of memory can be reported too.
thread_local std::array<char, 2048> last_error{};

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

stenciltune_status for_c::report(stenciltune_status status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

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
    auto best = stencil_of(stencil).tune(size_of(job), to_options(options), options_of(job));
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
    stencil_of(stencil).launch_with(to_views(items(inputs, input_count, "inputs")),
                                    to_views(items(outputs, output_count, "outputs")), stream,
                                    to_options(options),
                                    to_extras(extras, stencil_of(stencil).description()));
  });
}

stenciltune_status stenciltune_halo_of(const stenciltune_stencil* stencil, int steps,
                                       stenciltune_halo* halo) {
  return guarded([&] {
    check_struct_size(required(halo, "halo"), "halo");
    const auto found = stencil_of(stencil).halo(steps);
    std::ranges::copy(found.depth, halo->depth);
    std::ranges::copy(found.multiple, halo->multiple);
    std::ranges::copy(found.wraps, halo->wraps);
  });
}

stenciltune_status stenciltune_launch_part(const stenciltune_stencil* stencil,
                                           const stenciltune_part* part,
                                           const stenciltune_view* inputs, size_t input_count,
                                           const stenciltune_view* outputs, size_t output_count,
                                           void* stream, const stenciltune_launch_options* options,
                                           const stenciltune_launch_extras* extras) {
  return guarded([&] {
    check_struct_size(required(part, "part"), "part");
    stencil_of(stencil).launch_part({.whole = to_size(part->whole),
                                     .first = std::to_array(part->first),
                                     .before = std::to_array(part->before),
                                     .after = std::to_array(part->after)},
                                    to_views(items(inputs, input_count, "inputs")),
                                    to_views(items(outputs, output_count, "outputs")), stream,
                                    to_options(options),
                                    to_extras(extras, stencil_of(stencil).description()));
  });
}

stenciltune_status stenciltune_combine(const stenciltune_stencil* stencil, const char* name,
                                       const stenciltune_partial_total* parts, size_t count,
                                       void* value) {
  return guarded([&] {
    std::vector<PartialTotal> totals;
    for (const auto& part : items(parts, count, "parts"))
      totals.push_back({std::to_array(part.words)});
    stencil_of(stencil).combine(&required(name, "name"), totals.data(), count,
                                &required(static_cast<char*>(value), "value"));
  });
}
