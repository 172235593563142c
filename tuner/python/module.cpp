// stenciltune._native. Results are plain tuples, from which the package makes its own classes.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <bit>

#include "python/grid.hpp"
#include "python/xla.hpp"

namespace stenciltune::python {
namespace {

namespace nb = nanobind;

using Extents = std::array<std::int64_t, 3>;
using Addresses = std::vector<std::uintptr_t>;
/// The size, a GPU's name, channels, steps and alignment.
using JobTuple = std::tuple<Extents, std::string, int, int, int>;
/// The type, size, channels, and the pitches of rows, planes and channels.
using ViewTuple = std::tuple<int, Extents, int, std::int64_t, std::int64_t, std::int64_t>;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

Size size_from(const Extents& extents) { return {extents[0], extents[1], extents[2]}; }
Size size_from(const JobTuple& job) { return size_from(std::get<0>(job)); }
Extents extents_from(const Size& size) { return {size.width, size.height, size.depth}; }

JobOptions options_from(const JobTuple& job) {
  const auto& [size, gpu, channels, steps, alignment] = job;
  return {gpu, channels, steps, alignment};
}

std::string string_from(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

/// A file's name, and so a message, need not be UTF-8.
nb::object text_from(std::string_view text) {
  return nb::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace");
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const char* name = "Error";
    if (error.kind() == ErrorKind::bad_input) name = "BadInputError";
    if (error.kind() == ErrorKind::unavailable) name = "UnavailableError";
    const nb::object kind = nb::module_::import_("stenciltune._errors").attr(name);
    PyErr_SetObject(kind.ptr(), text_from(error.what()).ptr());
  }
}

auto match_tuple(const Stencil& stencil, const JobTuple& job, const Match& match) {
  const bool has_fallen_back = match.kind == MatchKind::fallback;
  return std::tuple(
      match.configuration.values(), to_string(match.kind), match.block, match.grid,
      match.shared_bytes, match.time_ms, match.floor_ms, match.tuned_gpu,
      extents_from(match.tuned_size), match.is_stale, match.is_unvalidated,
      has_fallen_back ? stencil.fallback_reason(size_from(job), options_from(job)) : "");
}

nb::tuple describe(const Stencil& stencil) {
  const auto& own = stencil.description();
  const auto types = [](const std::vector<Description::Image>& images) {
    nb::dict found;
    for (const auto& [name, type] : images) found[name.c_str()] = static_cast<int>(type);
    return found;
  };
  nb::dict arguments;
  for (const auto& [name, shape] : own.arguments) arguments[name.c_str()] = shape;
  return nb::make_tuple(text_from(own.name), types(own.inputs), types(own.outputs), arguments,
                        own.dimensions, own.channels, own.steps, own.leaves_margin);
}

nb::tuple traits_of(const Stencil& stencil) {
  const auto own = Internals::traits(stencil);
  nb::list types;
  for (const auto type : own.argument_types) types.append(static_cast<int>(type));
  return nb::make_tuple(own.config, own.feeds, own.reductions, types, own.keeps_images_apart,
                        own.wide_extent);
}

auto shape_of(const Stencil& stencil, const std::string& name, const JobTuple& job) {
  const auto own = stencil.shape(name, size_from(job), options_from(job));
  return std::tuple(static_cast<int>(own.kind), own.channels, own.has_own_channels, own.is_planar,
                    own.scale, own.axes, extents_from(own.size));
}

using Hear =
    std::function<bool(std::uint64_t, double, std::optional<double>, std::optional<double>)>;

std::function<bool(const Progress&)> listener(const Hear& hear) {
  return [&](const Progress& now) {
    return hear(now.evaluated, now.seconds, now.best_ms, now.floor_ms);
  };
}

auto tune(const Stencil& stencil, const JobTuple& job, const std::string& budget,
          const std::string& strategy, std::uint64_t seed, int device, const Hear& hear) {
  const TuneOptions options{budget, strategy, seed, device, listener(hear)};
  return match_tuple(stencil, job, stencil.tune(size_from(job), options, options_from(job)));
}

/// The configuration, status, reason and time.
using OutcomeTuple = std::tuple<Configuration::Values, std::string, std::string, double>;

auto tune_kernel(const Stencil& kernel, std::uint64_t seed, int device,
                 const std::vector<OutcomeTuple>& known, const nb::callable& note,
                 const Hear& hear) {
  std::vector<TriedCandidate> hearsay;
  hearsay.reserve(known.size());
  for (const auto& each : known) hearsay.push_back(std::make_from_tuple<TriedCandidate>(each));
  const auto on_trial = [&](const TriedCandidate& outcome) {
    const nb::gil_scoped_acquire held;
    note(outcome.configuration, outcome.status, text_from(outcome.reason), outcome.time_ms);
  };
  const nb::gil_scoped_release released;
  const auto found =
      Internals::tune_kernel(kernel, {"", "", seed, device, listener(hear)}, hearsay, on_trial);
  return std::pair(found.winner, found.warnings);
}

nb::list run_kernel(const Stencil& kernel, int device) {
  nb::list arrays;
  const auto run = [&] {
    const nb::gil_scoped_release released;
    return Internals::run_kernel(kernel, device);
  };
  for (const auto& bytes : run()) arrays.append(nb::bytes(bytes.data(), bytes.size()));
  return arrays;
}

PlannedLaunch planned(const Stencil& stencil, const std::vector<ViewTuple>& views,
                      const Extents& size, int steps, int first_step, std::size_t scratch_bytes) {
  PlannedLaunch launch{
      stencil, {}, steps, {.first_step = first_step, .size = size_from(size)}, scratch_bytes};
  auto images = stencil.description().inputs;
  images.insert(images.end(), stencil.description().outputs.begin(),
                stencil.description().outputs.end());
  for (const auto& [type, extents, channels, row, plane, channel] : views) {
    if (channel != 0) launch.extras.channel_pitches[images.at(launch.views.size()).name] = channel;
    launch.views.push_back(View(nullptr, static_cast<Type>(type), size_from(extents), row, plane)
                               .with_channels(channels));
  }
  return launch;
}

std::string with_argument_tables(const Stencil& stencil, int channels,
                                 const std::vector<std::pair<int, int>>& given) {
  std::vector<std::pair<int, Type>> arguments;
  arguments.reserve(given.size());
  for (const auto& [index, type] : given) arguments.emplace_back(index, static_cast<Type>(type));
  return Internals::with_argument_tables(stencil, channels, arguments);
}

void bind_stencil(nb::module_& module) {
  nb::class_<Stencil>(module, "Stencil")
      .def("describe", describe)
      .def("traits", traits_of)
      .def("shape", shape_of, WithoutGil())
      .def(
          "best",
          [](const Stencil& stencil, const JobTuple& job) {
            return match_tuple(stencil, job, stencil.best(size_from(job), options_from(job)));
          },
          WithoutGil())
      .def(
          "prepare",
          [](const Stencil& stencil, const JobTuple& job) {
            stencil.prepare(size_from(job), options_from(job));
          },
          WithoutGil())
      .def("scratch_bytes",
           [](const Stencil& stencil, const JobTuple& job) {
             return stencil.scratch_bytes(size_from(job), options_from(job));
           })
      .def("tune", tune, WithoutGil())
      .def("tune_kernel", tune_kernel)
      .def("run_kernel", run_kernel)
      .def("limits",
           [](const Stencil& stencil, const std::string& budget) {
             const auto [seconds, candidates] = Internals::limits(stencil, budget);
             return std::pair(seconds, candidates);
           })
      .def("with_settings",
           [](const Stencil& stencil, const Configuration::Values& settings) {
             return stencil.with_settings(settings);
           })
      .def("check_arguments",
           [](const Stencil& stencil, Numbers numbers) {
             Internals::check_arguments(stencil, {std::move(numbers)});
           })
      .def("adjoint",
           [](const Stencil& stencil, int channels, const Extents& size,
              const std::vector<std::string>& wanted, const std::vector<std::string>& seeded) {
             auto found = Internals::adjoint(stencil, channels, size_from(size), wanted, seeded);
             return std::pair(std::move(found.programs), std::move(found.ties));
           })
      .def("with_argument_tables", with_argument_tables)
      .def("plan", planned);
}

void bind_launch(nb::module_& module) {
  nb::class_<PlannedLaunch>(module, "Launch")
      .def(
          "on_gpu",
          [](const PlannedLaunch& launch, const Addresses& addresses, std::uintptr_t stream,
             Numbers numbers,
             bool waits) { launch.on_gpu(addresses, stream, std::move(numbers), waits); },
          WithoutGil())
      .def(
          "on_host",
          [](const PlannedLaunch& launch, const Addresses& addresses, Numbers numbers,
             bool may_use_gpu) { launch.on_host(addresses, std::move(numbers), may_use_gpu); },
          WithoutGil())
      .def("keep_for_xla", [](const PlannedLaunch& launch, const std::string& key,
                              Numbers numbers) { keep_for_xla(key, launch, std::move(numbers)); });
  module.def("xla_handlers", [] {
    return std::pair(nb::capsule(xla_cpu_handler()), nb::capsule(xla_gpu_handler()));
  });
}

/// An array from a DLPack capsule, which is handed back to its library when this ends.
struct Borrowed {
  nb::ndarray<nb::ro> array;

  nb::tuple describe() const {
    const auto type = array.dtype();
    return nb::make_tuple(std::bit_cast<std::uintptr_t>(array.data()),
                          std::vector(array.shape_ptr(), array.shape_ptr() + array.ndim()),
                          std::vector(array.stride_ptr(), array.stride_ptr() + array.ndim()),
                          type.code, type.bits * type.lanes);
  }
};

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it.
NB_MODULE(_native, module) {
  nb::set_leak_warnings(false);  // Frameworks keep compiled functions, and so stencils, for good.
  nb::register_exception_translator(translate);
  module.def("version", version);
  module.def("catalogue", catalogue);
  module.def("describe_device", [](int device) {
    const auto [name, architecture, driver_version] = Internals::describe_device(device);
    return std::tuple(name, architecture, driver_version);
  });
  bind_launch(module);
  bind_stencil(module);
  bind_grid(module);
  nb::class_<Borrowed>(module, "Borrowed")
      .def(nb::init<nb::ndarray<nb::ro>>())
      .def("describe", &Borrowed::describe);
  nb::class_<Library>(module, "Library")
      .def("__init__",
           [](Library* self, const nb::bytes& database, const nb::bytes& kernel_cache,
              const nb::bytes& worker, bool warm_cache) {
             new (self) Library({string_from(database), string_from(kernel_cache),
                                 string_from(worker), warm_cache});
           })
      .def("stencil",
           [](const Library& library, const nb::bytes& config) {
             const auto text = string_from(config);
             const nb::gil_scoped_release released;
             return library.stencil(text);
           })
      .def("reload", &Library::reload);
}

}  // namespace stenciltune::python
