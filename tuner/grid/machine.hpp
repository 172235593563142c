#pragma once

#include <memory>

#include "runtime/kernel_checks.hpp"
#include "stencil/lower/part.hpp"
#include "stencil/schedule/launch_plan.hpp"

namespace stenciltune::core {

/// Work on one lane is done in order, beside that on the other.
enum class Lane { interior, rims };

/// A box of an image, from the address in each place on.
struct BoxCopy {
  ImagePlace to;
  ImagePlace from;
  host::Extent extent;  ///< The bytes of a row, the rows and the planes.
  int channels;         ///< Planar ones.
};

/// A job that can pause between steps.
class Piece {
 public:
  virtual ~Piece() = default;

  /// `images` are the inputs and then the outputs. Reductions give partial totals.
  virtual void start(std::vector<ImagePlace> images, host::Steps steps,
                     ArgumentValues arguments) = 0;
  virtual void advance(int steps, Lane lane) = 0;
  /// What the next step would read.
  virtual ImagePlace current(std::size_t input) const = 0;
  /// Whether that many last steps have computed it, and not only handed it on.
  virtual bool is_fresh(std::size_t input, int steps) const = 0;
  /// This many steps may run beside copies of what is current.
  virtual int steps_a_pass() const = 0;
};

/// Where a rank computes.
class Machine {
 public:
  /// It holds the address, and frees the memory.
  using Memory = std::shared_ptr<char>;
  /// An ordinary number of any type is made of these.
  static constexpr char ordinary_byte = 0x3f;

  virtual ~Machine() = default;

  virtual Gpu gpu() const = 0;
  /// Filled with that byte.
  virtual Memory allocate(std::uint64_t bytes) = 0;
  /// The host's, where copies can reach it.
  virtual Memory allocate_on_host(std::uint64_t bytes) = 0;
  /// Either end may be the host's.
  virtual void copy(const BoxCopy& box, Lane lane) = 0;
  /// Later work on the other lane waits for the work so far on this one.
  virtual void order_after(Lane lane) = 0;
  virtual void wait(Lane lane) = 0;
  /// For at most `most_steps`. A check may change `match`.
  virtual std::unique_ptr<Piece> piece(const StencilProblem& problem, const Job& job,
                                       int most_steps, Match& match) = 0;
};

/// That of the current context, which has to be current whenever it is used. The interior's lane is
/// whichever stream `interior` then holds.
std::unique_ptr<Machine> gpu_machine(const KernelCache& cache, const CUstream& interior);
/// With the kernels emulated, or else the reference.
std::unique_ptr<Machine> host_machine(const KernelCache& cache, bool emulates);

void copy_on_host(const BoxCopy& box);

/// The pixels of `cells`, where each place holds the grid's cells with the first of those at `at`.
struct PlacedCells {
  ImagePlace image;
  host::Extent at = {};
};
BoxCopy box_copy(const host::ImageShape& shape, const host::Extent& cells, const PlacedCells& to,
                 const PlacedCells& from);
/// Of an image with no gaps.
ImagePlace dense_place(const void* first, const host::ImageShape& shape, const host::Extent& cells);

}  // namespace stenciltune::core
