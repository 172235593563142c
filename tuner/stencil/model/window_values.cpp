#include "stencil/model/window_values.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "base/parallel.hpp"

namespace stenciltune::core {
namespace {

/// The terms that a block of cells needs.
struct TermBlock {
  std::vector<Scalar> terms;
  std::int64_t step;  ///< To the next cell along the window's axis.
  /// Where each run starts for the block's first cell, and its length.
  std::vector<std::pair<std::int64_t, int>> runs;
};

/// The cells of a block that are in a window, in the order of their values. It is written apart
/// from the templates' algorithms, so that each checks the other.
class SortedCells {
 public:
  SortedCells(const std::vector<Scalar>& terms, bool is_real)
      : terms_(terms),
        is_real_(is_real),
        place_(terms.size()),
        members_(terms.size() / word_bits + 1),
        counts_(members_.size() / words_a_count + 1) {
    order_.reserve(terms.size());
    for (const auto& term : terms) order_.emplace_back(key_of(term), order_.size());
    std::ranges::sort(order_);
    for (std::size_t i = 0; i < order_.size(); ++i) place_[order_[i].second] = i;
  }

  void toggle(std::int64_t cell, int change) {
    const auto place = place_[cell];
    members_[place / word_bits] ^= std::uint64_t{1} << place % word_bits;
    counts_[place / word_bits / words_a_count] += change;
    if (is_real_ && std::isnan(terms_[cell].real)) nans_ += change;
  }

  Scalar at(std::int64_t rank) const {
    if (nans_ > 0) return {.real = NAN};
    std::size_t word = 0;
    for (; counts_[word / words_a_count] <= rank; word += words_a_count)
      rank -= counts_[word / words_a_count];
    for (; std::popcount(members_[word]) <= rank; ++word) rank -= std::popcount(members_[word]);
    auto bits = members_[word];
    for (; rank > 0; --rank) bits &= bits - 1;
    return terms_[order_[word * word_bits + std::countr_zero(bits)].second];
  }

 private:
  static constexpr std::size_t word_bits = 64, words_a_count = 32;

  std::int64_t key_of(Scalar term) const {
    if (!is_real_) return term.integer;
    const auto bits = std::bit_cast<std::int64_t>(term.real);
    return bits < 0 ? bits ^ INT64_MAX : bits;
  }

  const std::vector<Scalar>& terms_;
  bool is_real_;
  std::vector<std::pair<std::int64_t, std::size_t>> order_;
  std::vector<std::size_t> place_;
  std::vector<std::uint64_t> members_;
  std::vector<int> counts_;
  int nans_ = 0;
};

class LineFolder {
 public:
  LineFolder(const Stencil& stencil, const Node& node, const TermBlock& block)
      : node_(node),
        window_(*node.window),
        block_(block),
        in_double_(stencil.compute_type == ElementType::float64),
        weights_(window_.weights) {
    if (window_.argument >= 0) {
      const auto& values = stencil.arguments[window_.argument].values;
      weights_.assign(values.begin() + window_.first_element, values.end());
    }
    weights_.resize(window_.cell_count(), 1);
    if (window_.fold > Fold::weighted) sorted_.emplace(block.terms, node.is_real);
  }

  /// Of `count` cells along the window's axis, from the block's cell at `start` on.
  std::vector<Scalar> line(std::int64_t start, std::int64_t count) {
    std::vector<Scalar> values;
    const auto at = [&](std::int64_t index) { return start + index * block_.step; };
    if (window_.fold == Fold::weighted) {
      for (std::int64_t i = 0; i < count; ++i) values.push_back(weighted_sum(at(i)));
      return values;
    }
    each_cell(start, [&](std::int64_t cell) { change(cell, 1); });
    for (std::int64_t i = 0;; ++i) {
      values.push_back(current());
      if (i + 1 == count) break;
      for (const auto& [first, length] : block_.runs) {
        change(first + at(i), -1);
        change(first + at(i + length), 1);
      }
    }
    each_cell(at(count - 1), [&](std::int64_t cell) { change(cell, -1); });
    return values;
  }

 private:
  template <class Visit>
  void each_cell(std::int64_t start, const Visit& visit) const {
    for (const auto& [first, length] : block_.runs) {
      for (int i = 0; i < length; ++i) visit(start + first + i * block_.step);
    }
  }

  void change(std::int64_t cell, int sign) {
    if (sorted_) return sorted_->toggle(cell, sign);
    sum_ += sign * static_cast<std::uint64_t>(block_.terms[cell].integer);
  }

  Scalar current() const {
    if (!sorted_) return {static_cast<std::int64_t>(sum_)};
    return sorted_->at(window_.fold == Fold::maximum ? std::ssize(weights_) - 1 : node_.integer);
  }

  template <class Real>
  Scalar real_sum(std::int64_t start) const {
    Real sum = 0;
    auto weight = weights_.begin();
    each_cell(start, [&](std::int64_t cell) {
      const auto factor = static_cast<Real>(*weight++);
      const auto term = static_cast<Real>(block_.terms[cell].real);
      sum = window_.rounds_products ? sum + factor * term : std::fma(factor, term, sum);
    });
    return {.real = sum};
  }

  Scalar weighted_sum(std::int64_t start) const {
    if (node_.is_real) return in_double_ ? real_sum<double>(start) : real_sum<float>(start);
    std::int64_t sum = 0;
    auto weight = weights_.begin();
    each_cell(start, [&](std::int64_t cell) {
      sum += static_cast<std::int64_t>(*weight++) * block_.terms[cell].integer;
    });
    return {sum};
  }

  const Node& node_;
  const WideWindow& window_;
  const TermBlock& block_;
  bool in_double_;
  std::vector<double> weights_;
  std::optional<SortedCells> sorted_;
  std::uint64_t sum_ = 0;  ///< Between two cells it may leave its range, and so it wraps.
};

template <class Visit>
void each_place(const Cell& extent, const Visit& visit) {
  for (std::int64_t z = 0; z < extent[2]; ++z) {
    for (std::int64_t y = 0; y < extent[1]; ++y) {
      for (std::int64_t x = 0; x < extent[0]; ++x) visit(Cell{x, y, z});
    }
  }
}

Cell moved_by(Cell cell, const Cell& by) {
  for (std::size_t axis = 0; axis < 3; ++axis) cell[axis] += by[axis];
  return cell;
}

}  // namespace

void fold_windows(const Stencil& stencil, const Node& node, const Cell& extent, NodeId term_nodes,
                  const TermAt& term_at, const std::function<void(const Cell&, Scalar)>& store) {
  const auto& window = *node.window;
  const auto box = window.box();
  Cell most{};
  Cell blocks{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    most[axis] =
        axis == window.axis ? std::max(128, box.span(axis)) : std::clamp(2 * box.span(axis), 8, 64);
    blocks[axis] = divide_up(extent[axis], most[axis]);
  }
  parallel_for(blocks[0] * blocks[1] * blocks[2], [&](std::size_t task) {
    Cell first{};
    Cell size{};
    Cell padded{};
    auto index = static_cast<std::int64_t>(task);
    for (std::size_t axis = 0; axis < 3; index /= blocks[axis++]) {
      first[axis] = index % blocks[axis] * most[axis];
      size[axis] = std::min(most[axis], extent[axis] - first[axis]);
      padded[axis] = size[axis] + box.span(axis) - 1;
    }
    const Cell steps{1, padded[0], padded[0] * padded[1]};
    const auto index_of = [&](const Cell& at) {
      return at[0] + at[1] * steps[1] + at[2] * steps[2];
    };
    const Cell corner{box.low[0], box.low[1], box.low[2]};
    TermBlock block{{}, steps[window.axis], {}};
    std::vector<Scalar> values(term_nodes);
    each_place(padded, [&](const Cell& at) {
      block.terms.push_back(term_at(moved_by(moved_by(first, corner), at), values));
    });
    for (const auto& [at, length] : window.runs)
      block.runs.emplace_back(index_of({at[0], at[1], at[2]}) - index_of(corner), length);

    LineFolder folder(stencil, node, block);
    const auto count = std::exchange(size[window.axis], 1);
    each_place(size, [&](const Cell& at) {
      auto cell = moved_by(first, at);
      for (const auto value : folder.line(index_of(at), count)) {
        store(cell, value);
        ++cell[window.axis];
      }
    });
  });
}

double work_of(const WideWindow& window) {
  if (window.fold == Fold::weighted) return 0.5 * window.cell_count();
  return (window.fold == Fold::sum ? 0 : 30) + static_cast<double>(window.runs.size());
}

}  // namespace stenciltune::core
