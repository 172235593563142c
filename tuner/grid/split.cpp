#include "grid/split.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <set>

#include "base/error.hpp"

namespace stenciltune::core {
namespace {

/// Those that keep the counts given, with the most along z first, and then along y.
std::vector<Ranks> arrangements(int count, const Ranks& given) {
  std::vector<Ranks> all;
  for (int x = 1; x <= count; ++x) {
    for (int y = 1; count % x == 0 && y <= count / x; ++y) {
      const Ranks ranks{x, y, count / x / y};
      const auto keeps = [](int own, int wanted) { return wanted == 0 || own == wanted; };
      if (count / x % y == 0 && std::ranges::equal(ranks, given, keeps)) all.push_back(ranks);
    }
  }
  if (all.empty()) refuse("{} ranks cannot be arranged as {}", count, to_string(given));
  return all;
}

Ranks place_among(const Ranks& ranks, int rank) {
  return {rank % ranks[0], rank / ranks[0] % ranks[1], rank / ranks[0] / ranks[1]};
}

}  // namespace

Size size_of(const Region& region) {
  return {region[0].length(), region[1].length(), region[2].length()};
}

std::optional<Region> common_part(const Region& a, const Region& b) {
  Region both;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    both[axis] = {std::max(a[axis].first, b[axis].first), std::min(a[axis].end, b[axis].end)};
    if (both[axis].length() <= 0) return std::nullopt;
  }
  return both;
}

std::string to_string(const Ranks& ranks) {
  return fmt::format("{}x{}x{}", ranks[0], ranks[1], ranks[2]);
}

Split::Split(Halos halos, const Size& whole, int count, const Ranks& ranks, bool exchanges_alone)
    : halos_(std::move(halos)),
      whole_(extent_of(whole)),
      ranks_(ranks),
      exchanges_alone_(exchanges_alone) {
  std::pair<double, Ranks> best{HUGE_VAL, {}};
  std::optional<std::pair<double, std::string>> nearest_miss;
  for (const auto& arrangement : arrangements(count, ranks)) {
    ranks_ = arrangement;
    try {
      check();
      if (cost() < best.first) best = {cost(), ranks_};
    } catch (const Error& error) {
      if (!nearest_miss || cost() < nearest_miss->first) nearest_miss = {cost(), error.what()};
    }
  }
  if (nearest_miss && best.first == HUGE_VAL) refuse("{}", nearest_miss->second);
  ranks_ = best.second;
}

bool Split::is_cut(std::size_t axis) const {
  return halos_[axis].depth > 0 && (ranks_[axis] > 1 || (exchanges_alone_ && halos_[axis].wraps()));
}

/// The first parts are the longer ones. The last also ends with any pixel that is not whole.
Interval Split::interval_of(std::size_t axis, int place) const {
  const auto unit = halos_[axis].multiple;
  const auto whole = whole_[axis];
  const int count = ranks_[axis];
  const auto units = whole / unit < count ? divide_up(whole, unit) : whole / unit;
  const auto start = [&](std::int64_t index) {
    return index == count
               ? whole
               : std::min(whole, unit * (index * (units / count) + std::min(index, units % count)));
  };
  return {start(place), start(place + 1)};
}

std::int64_t Split::thinnest(std::size_t axis) const {
  const auto length = [&](int place) { return interval_of(axis, std::max(0, place)).length(); };
  return std::min(length(ranks_[axis] - 1), length(ranks_[axis] - 2));
}

Region Split::part_of(int rank) const {
  const auto place = place_among(ranks_, rank);
  return {interval_of(0, place[0]), interval_of(1, place[1]), interval_of(2, place[2])};
}

std::vector<int> Split::ranks_around(int rank) const {
  const auto place = place_among(ranks_, rank);
  std::set<int> around;
  for (int way = 0; way < 27; ++way) {
    auto other = place_among({3, 3, 3}, way);
    for (std::size_t axis = 0; axis < 3; ++axis)
      other[axis] = (place[axis] + other[axis] - 1 + ranks_[axis]) % ranks_[axis];
    around.insert((other[2] * ranks_[1] + other[1]) * ranks_[0] + other[0]);
  }
  return {around.begin(), around.end()};
}

int Split::most_steps() const {
  std::int64_t most = max_steps;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (is_cut(axis)) most = std::min(most, thinnest(axis) / halos_[axis].depth);
  }
  return static_cast<int>(most);
}

void Split::check_steps(int steps) const {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto depth = steps * halos_[axis].depth;
    if (!is_cut(axis) || thinnest(axis) >= depth) continue;
    refuse(
        "on {} ranks, a part of {} has {} cell(s) along {}, and is thinner than its halo of {}; "
        "use fewer {}",
        to_string(ranks_), to_string(to_size(whole_)), thinnest(axis), coordinate_names[axis],
        depth, steps > 1 ? "steps between exchanges" : "ranks");
  }
}

void Split::check() const {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto& halo = halos_[axis];
    if (whole_[axis] < ranks_[axis]) {
      refuse("{} has too few cells along {} for {} ranks", to_string(to_size(whole_)),
             coordinate_names[axis], to_string(ranks_));
    }
    if (thinnest(axis) == 0) {
      refuse(
          "the Scale of '{}' cannot be kept: it has fewer pixels along {} than the {} ranks there",
          halo.coarsest, coordinate_names[axis], ranks_[axis]);
    }
    if (is_ring(axis)) halo.check_cut(axis, whole_[axis]);
  }
  check_steps(1);
}

/// The cells that the largest part computes. Those beside a cut through rows are slow ones.
double Split::cost() const {
  constexpr std::array weights{24.0, 4.0, 3.0};
  const auto size = size_of(part_of(0));
  double share = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const int faces = is_ring(axis) || ranks_[axis] > 2 ? 2 : 1;
    if (is_cut(axis))
      share += faces * weights[axis] * static_cast<double>(halos_[axis].depth) /
               static_cast<double>(extent_of(size)[axis]);
    if (ranks_[axis] > whole_[axis]) share += 1e9;
  }
  return share * static_cast<double>(cell_count(size));
}

}  // namespace stenciltune::core
