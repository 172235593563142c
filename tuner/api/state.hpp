#pragma once

#include <array>
#include <atomic>
#include <stenciltune/stenciltune.hpp>
#include <tuple>

#include "runtime/launcher.hpp"
#include "runtime/memo.hpp"
#include "runtime/winner_index.hpp"
#include "tuning/tune.hpp"

namespace stenciltune {

struct Library::State {
  core::Path database;
  core::KernelCache kernels;
  std::string worker;
  core::Cache cache;
  /// Part of the key of all that is remembered from the database, so that raising it forgets that.
  std::atomic<std::uint64_t> generation = 0;
};

/// A config, and what has been worked out for it so far.
class Stencil::State {
 public:
  /// The config at one number of channels.
  struct Variant {
    std::unique_ptr<const core::Problem> problem;
    const core::StencilProblem* stencil;  ///< The same, or null for a user's own kernel.
    int channels;
    bool is_part;
  };

  /// A match, as the runtime and as callers have it.
  struct Answer {
    core::Match found;
    Match match;
  };

  State(std::shared_ptr<Library::State> library, core::Config config, core::Configuration settings);

  const std::shared_ptr<Library::State>& library() const { return library_; }
  const core::Config& config() const { return config_; }
  const core::Configuration& settings() const { return settings_; }
  const Description& description() const { return description_; }

  /// 0 channels are the config's own.
  const Variant& variant(int channels);
  /// The one with the channels that these views have.
  const Variant& variant_for(Views inputs, Views outputs);
  /// The same, for a part of a grid.
  const Variant& part_of(const Variant& whole);
  /// Refuses a user's own kernel, as does the next.
  const core::StencilProblem& launchable(const Variant& variant) const;
  const core::Stencil& model(int channels) { return launchable(variant(channels)).stencil(); }
  static core::Job job(const Variant& variant, const Size& size, const JobOptions& options);

  /// For the GPU of that name, or with no name for `device`.
  core::Gpu gpu(const Variant& variant, const std::string& name, int device);
  std::shared_ptr<const Answer> answer(const Variant& variant, const core::Job& job,
                                       const std::string& gpu_name, int device);
  /// A context on `device` must be current.
  std::shared_ptr<const core::Launcher> launcher(const Variant& variant, const core::Job& job,
                                                 int device);

  /// The command that tuning runs candidates in.
  std::vector<std::string> worker() const;
  /// `tuning`, with the config's, the library's and these options. `stop` must outlive it.
  core::TuneOptions with_options(core::TuneOptions tuning, const TuneOptions& options,
                                 core::StopFlag& stop) const;
  /// With `options` over `tuning`. It throws if it is stopped.
  core::Tuned tune(const Variant& variant, const core::Job& job, const TuneOptions& options,
                   core::TuneOptions tuning = {});

 private:
  /// The generation, the device, the variant, and the job.
  using Key = std::array<std::int64_t, 9>;
  Key key(const Variant& variant, const core::Job& job, int device) const;
  std::shared_ptr<const core::WinnerIndex> winners(const Variant& variant);

  std::shared_ptr<Library::State> library_;
  core::Config config_;
  core::Configuration settings_;
  Variant own_;
  Description description_;
  core::Memo<int, Variant> other_variants_;
  core::Memo<int, Variant> parts_;
  core::Memo<int, core::Gpu> devices_;
  core::Memo<std::tuple<std::uint64_t, int, bool>, core::WinnerIndex> winners_;
  core::Memo<std::pair<Key, std::string>, Answer> answers_;
  core::Memo<Key, core::Launcher> launchers_;
};

}  // namespace stenciltune
