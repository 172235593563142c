#pragma once

#include <array>
#include <stenciltune/view.hpp>

#include "cuda/driver.hpp"
#include "problem/problem.hpp"
#include "stencil/schedule/launch_plan.hpp"

namespace stenciltune::core {

/// A caller's views, checked against a stencil and against each other.
class BoundImages {
 public:
  /// Refuses what a kernel would get wrong, and names the image and the cause. It needs no GPU.
  BoundImages(const Pipeline& pipeline, Views inputs, Views outputs, const LaunchOptions& options,
              const LaunchExtras& extras = {}, bool has_partial_totals = false);

  const Job& job() const { return job_; }
  int first_step() const { return first_step_; }
  /// The inputs, and then the outputs.
  const ImagePlace& place(std::size_t slot) const { return bound_[slot].place; }

  /// The GPU that holds them, unless any can reach them. Refuses memory that none can.
  std::optional<int> device(CUstream stream) const;

 private:
  struct Bound {
    ImagePlace place;
    Size size;  ///< As it is stored.
    std::int64_t row_bytes;
    int planes;

    std::int64_t plane_bytes() const { return place.row_pitch * (size.height - 1) + row_bytes; }
    std::int64_t channel_bytes() const {
      return place.plane_pitch * (size.depth - 1) + plane_bytes();
    }
    /// The address after its last byte.
    std::uint64_t end() const {
      return place.address + place.channel_pitch * (planes - 1) + channel_bytes();
    }
  };

  void check_shape(std::size_t slot, const View& view) const;
  void bind(std::size_t slot, const View& view, std::int64_t channel_pitch);
  void check_scratch(const LaunchOptions& options, std::uint64_t needed) const;
  static bool overlap(const Bound& a, const Bound& b);
  std::string name_at(std::size_t slot) const;

  const Stencil& stencil_;
  bool has_partial_totals_;
  Job job_;
  int first_step_;
  std::uint64_t scratch_;
  std::vector<Bound> bound_;
};

/// `wanted`, or the stencil's own for 0. Refuses a count that the stencil cannot take.
int checked_steps(const Stencil& stencil, int wanted);

}  // namespace stenciltune::core
