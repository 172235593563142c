// What the Python package needs beyond the public interface. This header is not installed, since
// the package holds the library that it was built with, and so it may change freely.
#pragma once

#include <stenciltune/stenciltune.hpp>

#pragma GCC visibility push(default)
namespace stenciltune {

struct Traits {
  std::string config;                   ///< Its JSON.
  std::vector<int> feeds;               ///< For each output an input's index, or -1.
  std::vector<std::string> reductions;  ///< For each output "sum", "min", "max" or nothing.
  std::vector<Type> argument_types;
  /// No result for an image of a batch depends on the others, or on its place among them.
  bool keeps_images_apart = false;
  /// Jobs have one adjoint from this extent on.
  std::int64_t wide_extent = 1;
};

/// As `core::Adjoint`, in configs. `ties` may be empty.
struct AdjointConfigs {
  std::vector<std::string> programs;
  std::string ties;
};

/// What ends a search.
struct SearchLimits {
  std::optional<double> seconds;
  std::optional<std::uint64_t> candidates;
};

/// A candidate that has been tried. `status` is as the database spells it.
struct TriedCandidate {
  Configuration::Values configuration;
  std::string status;
  std::string reason;
  double time_ms = 0;
};

struct KernelSearch {
  std::optional<Configuration::Values> winner;
  std::vector<std::string> warnings;
};

struct DeviceFacts {
  std::string name;
  int architecture = 0;
  int driver_version = 0;
};

class Internals {
 public:
  static Traits traits(const Stencil& stencil);
  static SearchLimits limits(const Stencil& stencil, const std::string& budget);
  /// Refuses values that a launch would refuse.
  static void check_arguments(const Stencil& stencil, const LaunchOptions& options);
  /// Likewise for views, wherever they may point.
  static void check_launch(const Stencil& stencil, Views inputs, Views outputs,
                           const LaunchOptions& options, const LaunchExtras& extras);

  static AdjointConfigs adjoint(const Stencil& stencil, int channels, Size size,
                                const std::vector<std::string>& wanted,
                                const std::vector<std::string>& seeded);
  /// The config with a further table for each of these arguments, which is read in its place.
  static std::string with_argument_tables(const Stencil& stencil, int channels,
                                          const std::vector<std::pair<int, Type>>& arguments);

  /// As `launch_with`, for dense views of the host's memory that state their channels. It copies
  /// them to a GPU if it `may_use_gpu` and there is one, and else it runs the reference.
  static void run_on_host(const Stencil& stencil, Views inputs, Views outputs,
                          const LaunchOptions& options, const LaunchExtras& extras,
                          bool may_use_gpu);

  static DeviceFacts describe_device(int device);
  /// Tunes a user's own kernel at its own size. See `core::TuneOptions` for the last two.
  static KernelSearch tune_kernel(const Stencil& kernel, const TuneOptions& options,
                                  const std::vector<TriedCandidate>& hearsay,
                                  const std::function<void(const TriedCandidate&)>& on_trial);
  /// Launches its default configuration once, in this process, and returns each array's bytes.
  /// An array that is not read from a file starts as zeros.
  static std::vector<std::string> run_kernel(const Stencil& kernel, int device);
};

}  // namespace stenciltune
#pragma GCC visibility pop
