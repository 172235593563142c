// The C++ interface. It needs C++17, prints nothing, and reports every failure as an `Error`.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <stenciltune/error.hpp>
#include <stenciltune/match.hpp>
#include <stenciltune/part.hpp>
#include <stenciltune/view.hpp>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace stenciltune {

/// An empty member takes its default.
struct LibraryOptions {
  /// Default: `STENCILTUNE_DB`, or else in the XDG data folder.
  std::string database = {};
  /// Where compiled kernels are kept. Default: `STENCILTUNE_KERNEL_CACHE`, or else in the XDG
  /// cache folder.
  std::string kernel_cache = {};
  /// The `stenciltune` command, which tuning runs candidates in. Default: `STENCILTUNE_WORKER`, or
  /// else the one that was installed with the library.
  std::string worker = {};
  /// Prefer, and tune for, data that is already in the L2 cache.
  bool warm_cache = false;
};

/// What sets a job apart besides its size. A member that is empty or 0 takes its default.
struct JobOptions {
  /// A GPU's name, or a part of it. Default: the GPU of the current context, or else the first.
  std::string gpu = {};
  int channels = 0;
  int steps = 0;
  /// Every row starts on a multiple of this many bytes. Default: as dense rows do.
  int alignment = 0;
};

struct Progress {
  std::uint64_t evaluated = 0;
  double seconds = 0;
  std::optional<double> best_ms = {};
  std::optional<double> floor_ms = {};
};

/// A member that is empty takes the config's value, or else the default.
struct TuneOptions {
  std::string budget = {};  ///< A time such as "30s", or a count of candidates such as "200".
  std::string strategy = {};
  std::uint64_t seed = 0;
  std::optional<int> device = {};  ///< Default: the GPU of the current context, or else the first.
  /// Called on the tuning thread after each candidate. Returning false stops the search, which
  /// keeps its trials and throws `interrupted`.
  std::function<bool(const Progress&)> on_progress = {};
};

/// What a config describes. For a user's own kernel, only `name` is set.
struct Description {
  struct Image {
    std::string name;
    Type type;
  };
  struct Argument {
    std::string name;
    std::vector<int> shape;  ///< Empty for a scalar.
  };
  std::string name;
  std::vector<Image> inputs = {};   ///< And then the tables.
  std::vector<Image> outputs = {};  ///< And then the reductions.
  std::vector<Argument> arguments = {};
  int dimensions = 0;
  int channels = 0;  ///< 0 if the config leaves that to the images.
  int steps = 0;
  bool leaves_margin = false;  ///< An `interior` border leaves cells of some output unwritten.
};

/// How one of a stencil's inputs or outputs lies in memory.
struct Shape {
  enum class Kind { image, table, reduction };

  std::size_t struct_size = sizeof(Shape);  ///< Leave it: it lets later releases add members.
  Kind kind = Kind::image;
  int channels = 1;
  bool has_own_channels = false;  ///< If not, they follow the stencil's.
  bool is_planar = false;
  double scale = 1;
  std::array<bool, 3> axes = {};  ///< Whether it varies along x, y and z.
  /// Of its view: the axes that it has, moved to the front. A reduction has a value for each step.
  /// A table has its `Length` here, and may be given with any.
  Size size = {};
};

/// A stencil, or a user's own kernel, which can be looked up and tuned but not launched. Copies
/// share their state and may outlive the library. Any number of threads may use one at once.
class Stencil {
 public:
  const Description& description() const;

  /// Of the input or output with this name, in a job of this size.
  Shape shape(const std::string& name, Size size, const JobOptions& job = {}) const {
    Shape result;
    find_shape(name, size, job, result);
    return result;
  }

  /// Never tunes or compiles. With `job.gpu` it needs no GPU.
  Match best(Size size, const JobOptions& job = {}) const;

  /// Where `best` is a `fallback`: which kernel failed its check, and how. Else it is empty.
  std::string fallback_reason(Size size, const JobOptions& job = {}) const;

  /// Compiles, loads and checks what launches at this size need, at every alignment unless `job`
  /// names one. With `job.gpu` it only fills the disk cache, and needs no GPU.
  void prepare(Size size, const JobOptions& job = {}) const;

  /// Puts the stencil on `stream`, a `cudaStream_t` or `CUstream`, in its best known configuration.
  /// Images come in the config's order.
  void launch(Views inputs, Views outputs, void* stream = nullptr,
              const LaunchOptions& options = {}) const;
  void launch_with(Views inputs, Views outputs, void* stream, const LaunchOptions& options,
                   const LaunchExtras& extras) const;

  /// What a part of a grid needs of its neighbours, for this many steps with no exchange.
  GridHalo halo(int steps = 1) const {
    GridHalo result;
    find_halo(steps, result);
    return result;
  }
  /// As `launch_with`, for views of a part and its halos. The outputs' halos get any values. A
  /// reduction's memory takes a `PartialTotal` for each step.
  void launch_part(const GridPart& part, Views inputs, Views outputs, void* stream = nullptr,
                   const LaunchOptions& options = {}, const LaunchExtras& extras = {}) const;
  /// One step's value of the reduction with this name, from those of all parts, in any order.
  /// `value` takes a `double` or an `int64_t`.
  void combine(const std::string& name, const PartialTotal* parts, std::size_t count,
               void* value) const;

  /// What `LaunchOptions::scratch` must hold for this job, however it is tuned. 0 for one step
  /// of a stencil with no stages or reductions.
  std::size_t scratch_bytes(Size size, const JobOptions& job = {}) const;

  /// Searches in a worker process and stores the result, which every stencil of this library
  /// uses from then on.
  Match tune(Size size, const TuneOptions& options = {}, const JobOptions& job = {}) const;

  /// The same stencil with these parameters fixed, and the rest of each match adapted to them.
  Stencil with_settings(const Configuration& settings) const;
  /// The untuned kernel's, which speed-ups are measured against.
  Configuration plain_configuration() const;

 private:
  friend class Library;
  friend class Internals;
  friend class SplitGrid;
  class __attribute__((visibility("hidden"))) State;
  explicit Stencil(std::shared_ptr<State> state) : state_(std::move(state)) {}
  void find_shape(const std::string& name, Size size, const JobOptions& job, Shape& shape) const;
  void find_halo(int steps, GridHalo& halo) const;

  std::shared_ptr<State> state_;
};

/// The results in the user's database, and then those that ship with stenciltune. Opening it
/// touches no file and no GPU. Any number of threads may use one at once.
class Library {
 public:
  explicit Library(const LibraryOptions& options = {});

  /// `config` is a name from the catalogue, a file, or JSON text.
  Stencil stencil(const std::string& config) const;

  /// Makes its stencils read the database again, to see what another process has tuned.
  void reload() const;

 private:
  friend class Stencil;
  struct __attribute__((visibility("hidden"))) State;

  std::shared_ptr<State> state_;
};

/// The names of the built-in stencils.
std::vector<std::string> catalogue();

/// Such as "0.1.0".
const char* version();

}  // namespace stenciltune
#pragma GCC visibility pop
