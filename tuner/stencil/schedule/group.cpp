#include "stencil/schedule/group.hpp"

#include <algorithm>
#include <numeric>

#include "stencil/lower/row_split.hpp"
#include "stencil/lower/wide_terms.hpp"

namespace stenciltune::core {
namespace {

std::vector<int> counting(std::size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// Some rows of one of the program's images.
using Port = std::pair<int, Sampling>;

template <class Item>
int index_in(const std::vector<Item>& items, const Item& item) {
  const auto found = std::find(items.begin(), items.end(), item);
  return found == items.end() ? -1 : static_cast<int>(found - items.begin());
}

void add_costs(Lowered& sum, const Lowered& level) {
  sum.operations += level.operations;
  sum.real_operations += level.real_operations;
  sum.warm_up_operations += level.warm_up_operations;
  sum.carried_words += level.carried_words;
  sum.packed_operations += level.packed_operations;
  sum.slow_operations += level.slow_operations;
  sum.long_operations += level.long_operations;
  sum.windows.warm_up = std::max(sum.windows.warm_up, level.windows.warm_up);
}

}  // namespace

Group::Group(Stencil from, bool is_part)
    : stencil(std::move(from)),
      wirings{{counting(stencil.inputs.size()), std::vector(stencil.outputs.size(), -1),
               counting(stencil.outputs.size()), counting(stencil.looked_up.size())}},
      footprint(box_of_reads(stencil.graph)),
      direct(lower(stencil, false)),
      wide_(find_wide_window(stencil.graph)),
      reads_(boxes_by_image(stencil.graph)),
      images_(stencil.inputs) {
  if (wide_) {
    shared = direct;
    term = std::make_shared<const Group>(stencil_of_term(stencil));
    return;
  }
  shared = lower(stencil, true);
  late_halos = lower_with_late_halos(stencil, direct);
  if (is_part) {
    // A part's inputs are all computed, or all loaded, for the same rows.
    for (auto& reads : direct.windows.reads) {
      reads.low[1] = footprint.low[1];
      reads.high[1] = footprint.high[1];
    }
    direct.windows.warm_up = footprint.high[1] - footprint.low[1];
  } else if (auto split = split_by_rows(stencil)) {
    rows = std::make_shared<const Group>(std::move(split->rows), true);
    columns = std::make_shared<const Group>(std::move(split->columns), true);
  }
  without_steps_ = laid_out(false);
}

Group::Group(Level level, bool whole) : Group(std::move(level.stencil)) {
  sources = std::move(level.sources);
  results = std::move(level.results);
  looked_up = std::move(level.looked_up);
  names = std::move(level.names);
  lay_out_steps(whole);
}

Group::Group(std::span<const Group* const> levels, const std::function<bool(int)>& is_read_later,
             bool whole)
    : stencil(levels.back()->stencil.shell()), fused_(levels.begin(), levels.end()) {
  stencil.is_interior = levels.back()->stencil.is_interior;
  stencil.margin = levels.back()->stencil.margin;
  for (const auto* level : levels) {
    footprint = hull(footprint, level->footprint);
    add_costs(direct, level->direct);
    add_costs(shared, level->shared);
    names.insert(names.end(), level->names.begin(), level->names.end());
  }
  connect(is_read_later);
  without_steps_ = laid_out(false);
  lay_out_steps(whole);
}

void Group::connect(const std::function<bool(int)>& is_read_later) {
  std::vector<Port> computed;
  std::vector<Port> read;
  std::vector<Port> in_windows;
  for (const auto* level : fused_) {
    for (std::size_t i = 0; i < level->sources.size(); ++i) {
      const Port port = read.emplace_back(level->sources[i], level->stencil.inputs[i].sampling);
      if (index_in(computed, port) >= 0 || index_in(in_windows, port) >= 0) continue;
      in_windows.push_back(port);
      sources.push_back(port.first);
      stencil.inputs.push_back(level->stencil.inputs[i]);
    }
    for (std::size_t i = 0; i < level->results.size(); ++i)
      computed.emplace_back(level->results[i], level->stencil.outputs[i].sampling);
  }
  images_ = stencil.inputs;
  is_stored_.resize(images_.size());
  for (const auto* level : fused_) {
    auto& wiring = wirings.emplace_back();
    for (std::size_t i = 0; i < level->sources.size(); ++i)
      wiring.windows.push_back(
          index_in(in_windows, {level->sources[i], level->stencil.inputs[i].sampling}));
    for (std::size_t i = 0; i < level->looked_up.size(); ++i) {
      if (index_in(looked_up, level->looked_up[i]) < 0) {
        looked_up.push_back(level->looked_up[i]);
        stencil.looked_up.push_back(level->stencil.looked_up[i]);
      }
      wiring.looked_up.push_back(index_in(looked_up, level->looked_up[i]));
    }
    for (std::size_t i = 0; i < level->results.size(); ++i) {
      auto spec = level->stencil.outputs[i];
      const Port port{level->results[i], spec.sampling};
      const bool is_stored = is_read_later(port.first);
      if (index_in(read, port) >= 0) {
        in_windows.push_back(port);
        images_.push_back(spec);
        is_stored_.push_back(is_stored);
      }
      wiring.fills.push_back(index_in(in_windows, port));
      wiring.stores.push_back(is_stored ? static_cast<int>(results.size()) : -1);
      if (!is_stored) continue;
      if (spec.feeds) spec.feeds = wiring.windows[*spec.feeds];
      results.push_back(port.first);
      stencil.outputs.push_back(spec);
    }
  }
}

bool Group::hands_on_cells() const {
  for (std::size_t i = 0; i < fused_.size(); ++i) {
    const auto& level = *fused_[i];
    const auto is_read_again = [&](int image) {
      return index_in(sources, image) >= 0 || index_in(looked_up, image) >= 0;
    };
    // Reductions are a kernel's last outputs, and a strided image has no window to fill.
    const bool must_be_last =
        level.stencil.reduction_count() > 0 || level.stencil.outputs[0].sampling.is_strided();
    if (level.stencil.grid != stencil.grid || std::ranges::any_of(level.results, is_read_again) ||
        (must_be_last && i + 1 < fused_.size()))
      return false;
  }
  return true;
}

void Group::lay_out_steps(bool whole) {
  is_whole = whole;
  const auto stays_in_registers = [&](const ImageSpec& output) {
    return !output.sampling.is_strided() &&
           (!output.feeds || index_in(looked_up, sources[*output.feeds]) < 0);
  };
  if (is_whole && !wide_ && stencil.has_feeds() &&
      std::ranges::all_of(stencil.outputs, stays_in_registers) && has_agreeing_borders(true))
    with_steps_ = laid_out(true);
}

std::vector<Fusion> Group::laid_out(bool repeats) const {
  std::vector<Fusion> fusions;
  for (const auto form : {&Group::direct, &Group::shared}) {
    std::vector<FusedLevel> levels;
    levels.reserve(wirings.size());
    for (std::size_t i = 0; i < wirings.size(); ++i)
      levels.push_back({level(i).reads_, level(i).*form, wirings[i]});
    fusions.push_back(lay_out_fusion(stencil, images_, levels, repeats));
  }
  return fusions;
}

bool Group::wraps(std::size_t axis) const {
  // A finer image of an odd extent has another period than the grid.
  return std::all_of(images_.begin(), images_.end(), [&](const ImageSpec& image) {
    return image.has_border(axis, Border::wrap) && image.sampling.step[axis] == 1;
  });
}

/// Past a periodic edge a kernel just goes on computing, which is right only if all else wraps too.
bool Group::has_agreeing_borders(bool repeats) const {
  std::vector<bool> is_fed(images_.size());
  for (const auto& output : stencil.outputs) {
    if (repeats && output.feeds) is_fed[*output.feeds] = true;
  }
  for (std::size_t i = 0; i < wirings.size(); ++i) {
    for (const auto& [input, box] : level(i).reads_) {
      const auto window = wirings[i].windows[input];
      for (std::size_t axis = 0; axis < 3 && (is_stage(window) || is_fed[window]); ++axis) {
        const bool passes_edge = box.low[axis] < 0 || box.high[axis] > 0;
        if (passes_edge && images_[window].has_border(axis, Border::wrap) && !wraps(axis))
          return false;
      }
    }
  }
  return true;
}

ElementType Group::held_type(std::size_t window, const Policy& policy) const {
  const auto type = image_of(window).type;
  // Unless lanes are packed, packing a stage's words would only cost instructions.
  const bool is_widened = is_stage(window) && !is_stored_[window] && policy.pack_lanes == 0 &&
                          !is_real(type) && size_of(type) < 4;
  return is_widened ? ElementType::int32 : type;
}

}  // namespace stenciltune::core
