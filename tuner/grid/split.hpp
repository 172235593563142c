#pragma once

#include "stencil/model/halo.hpp"

namespace stenciltune::core {

/// Cells from `first` up to `end`.
struct Interval {
  std::int64_t first = 0;
  std::int64_t end = 0;

  std::int64_t length() const { return end - first; }
};
using Region = std::array<Interval, 3>;

Size size_of(const Region& region);
std::optional<Region> common_part(const Region& a, const Region& b);

/// A count or a place of ranks in x, y and z. Ranks are numbered with x running fastest.
using Ranks = std::array<int, 3>;

/// A grid, cut into a part for each rank.
class Split {
 public:
  /// With zeros in `ranks`, it chooses those counts so that the least is computed twice. Refuses a
  /// part that is thinner than its halo, and cuts that a scale cannot have. With `exchanges_alone`,
  /// a rank that has all of an axis that wraps still takes its halos, from itself.
  Split(Halos halos, const Size& whole, int count, const Ranks& ranks,
        bool exchanges_alone = false);

  const Ranks& ranks() const { return ranks_; }
  const host::Extent& whole() const { return whole_; }
  const AxisHalo& halo(std::size_t axis) const { return halos_[axis]; }
  Region part_of(int rank) const;
  /// Whether parts take halos along it, and whether they do across its ends too.
  bool is_cut(std::size_t axis) const;
  bool is_ring(std::size_t axis) const { return is_cut(axis) && halos_[axis].wraps(); }
  /// Those that touch it at least at a corner, and itself.
  std::vector<int> ranks_around(int rank) const;
  /// The most steps whose halos no part is thinner than.
  int most_steps() const;
  /// Refuses more.
  void check_steps(int steps) const;

 private:
  Interval interval_of(std::size_t axis, int place) const;
  std::int64_t thinnest(std::size_t axis) const;
  void check() const;
  double cost() const;

  Halos halos_;
  host::Extent whole_;
  Ranks ranks_;
  bool exchanges_alone_;
};

std::string to_string(const Ranks& ranks);

}  // namespace stenciltune::core
