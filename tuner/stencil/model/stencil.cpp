#include "stencil/model/stencil.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>

#include <fmt/ranges.h>
#include "base/error.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "stencil/model/allowed_values.hpp"

namespace stenciltune::core {
namespace {

void flatten(const Value& value, std::span<const int> shape, std::vector<double>& numbers) {
  if (shape.empty()) return numbers.push_back(value.real());
  if (std::ssize(value.list()) != shape[0]) {
    refuse("expected a list of {} items, not {}", shape[0], value.list().size());
  }
  for (const auto& item : value.list()) flatten(item, shape.subspan(1), numbers);
}

/// Empty for an image like those of the first release, whose identities stay.
std::string shape_text(const Stencil& stencil, const ImageSpec& image) {
  std::string text;
  if (image.channels != stencil.channels) text += fmt::format(" {} channels", image.channels);
  if (image.shape().is_planar) text += " planar";
  if (image.scale[0] != 0) text += fmt::format(" scale {}", image.scale[0]);
  if (!image.has_all_axes()) text += " axes " + image.axes_text();
  if (image.is_reduction()) text += fmt::format(" reduction {}", static_cast<int>(image.reduction));
  return text;
}

}  // namespace

ElementType Argument::passed_type(ElementType compute_type) const {
  if (is_real(type)) return compute_type;
  return type == ElementType::uint32 ? type : ElementType::int32;
}

double Argument::checked(double value) const {
  const double stored = rounded_to(type, value);
  if (is_real(type) ? std::isinf(stored) && !std::isinf(value) : stored != value) {
    refuse("{} is not a value of type {}", value, to_string(type));
  }
  const auto allowed = allowed_values(*this);
  if (range && allowed && !(stored >= allowed->front() && stored <= allowed->back())) {
    refuse("{} is outside its Range of {} to {}", value, (*range)[0], (*range)[1]);
  }
  return stored;
}

void Argument::assign(const Value& value) {
  std::vector<double> numbers;
  flatten(value, shape, numbers);
  for (auto& number : numbers) number = checked(number);
  values = std::move(numbers);
}

bool Stencil::has_feeds() const {
  return std::any_of(outputs.begin(), outputs.end(),
                     [](const ImageSpec& output) { return output.feeds.has_value(); });
}

int Stencil::reduction_count() const {
  return static_cast<int>(
      std::count_if(outputs.begin(), outputs.end(), std::mem_fn(&ImageSpec::is_reduction)));
}

std::span<const NodeId> Stencil::results_of(std::size_t output) const {
  std::size_t first = 0;
  for (std::size_t i = 0; i < output; ++i) first += outputs[i].result_count;
  return std::span(graph.results).subspan(first, outputs[output].result_count);
}

const ImageSpec& Stencil::image(std::size_t index) const {
  if (index < inputs.size()) return inputs[index];
  index -= inputs.size();
  return index < stages.size() ? stages[index].image : outputs[index - stages.size()];
}

std::int64_t Stencil::node_count() const {
  std::int64_t count = graph.size();
  for (const auto& stage : stages) count += stage.graph.size();
  return count;
}

Stencil Stencil::shell() const {
  return {{}, {},    {},    arguments, {},         compute_type,   dimensions, channels, {},
          {}, steps, sizes, false,     first_step, constant_lists, {},         planes,   grid};
}

Node element_of(const Stencil& stencil, int index, int element) {
  const auto& argument = stencil.arguments[index];
  Node node{
      .op = Op::argument, .is_real = is_real(argument.type), .integer = index, .offset = {element}};
  if (!node.is_real) {
    // This can be wider than `allowed_values`, and stays so: it is part of the stencil's identity.
    const auto bound = [&](std::size_t end, std::int64_t otherwise) {
      return argument.range
                 ? static_cast<std::int64_t>(rounded_to(argument.type, (*argument.range)[end]))
                 : otherwise;
    };
    node.range = {bound(0, lowest(argument.type)), bound(1, highest(argument.type))};
  }
  return node;
}

std::vector<std::optional<Box>> needed_cells(const Stencil& stencil) {
  std::vector<std::optional<Box>> needed(stencil.readable_images());
  const auto add_reads = [&](const Graph& graph, const Box& cells) {
    for (const auto& [image, reads] : boxes_by_image(graph))
      needed[image] = hull(needed[image], cells + reads);
  };
  add_reads(stencil.graph, {});
  for (auto stage = stencil.stages.size(); stage-- > 0;) {
    if (const auto cells = needed[stencil.inputs.size() + stage])
      add_reads(stencil.stages[stage].graph, *cells);
  }
  return needed;
}

Box footprint_of(const Stencil& stencil) {
  std::optional<Box> all;
  for (const auto& cells : needed_cells(stencil)) {
    if (cells) all = hull(all, *cells);
  }
  return all.value_or(Box{});
}

const ImageSpec& image_named(const Stencil& stencil, const std::string& name) {
  std::vector<std::string> names;
  for (const auto* images : {&stencil.inputs, &stencil.outputs}) {
    for (const auto& image : *images) {
      if (names.emplace_back(image.name) == name) return image;
    }
  }
  refuse("the stencil has no input or output {}{}", quote(name), suggest(name, names));
}

std::optional<Size> job_size_from(const Stencil& stencil, std::span<const Size> sizes) {
  host::Extent job{};
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const auto shape = stencil.image_in_slot(i).shape();
    for (std::size_t axis = 0, stored = 0; axis < 3; stored += shape.axes[axis++] ? 1 : 0) {
      if (job[axis] == 0 && shape.axes[axis] && shape.scale[axis] >= 0)
        job[axis] = divide_up<std::int64_t>(extent_of(sizes[i])[stored], 1 << shape.scale[axis]);
    }
  }
  if (job[2] == 0 && stencil.dimensions == 2) job[2] = 1;
  return std::ranges::count(job, 0) == 0 ? std::optional(to_size(job)) : std::nullopt;
}

void check_steps(int count, int first) {
  if (count < 1 || count > max_steps)
    refuse("steps must be from 1 to {}, not {}", max_steps, count);
  if (first < 0 || first > max_steps - count)
    refuse("with {} step(s), the first must be from 0 to {}, not {}", count, max_steps - count,
           first);
}

Size largest_size(const Stencil& stencil) {
  host::Extent most{max_extent, max_extent, max_extent};
  for (std::size_t i = 0; i < stencil.readable_images() + stencil.outputs.size(); ++i) {
    const auto& image = stencil.image(i);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto own =
          std::min(max_extent, axis == 0 ? max_row_elements / image.channels : max_extent);
      most[axis] = std::min(most[axis], own >> std::max(0, image.scale[axis]));
    }
  }
  return to_size(most);
}

void check_size(const Stencil& stencil, const Size& size) {
  const auto most = largest_size(stencil);
  if (size.width > most.width || size.height > most.height || size.depth > most.depth) {
    refuse("size {}: with its scales and channels, this stencil's limit is {}", to_string(size),
           to_string(most));
  }
}

void drop_unused_stages(Stencil& stencil) {
  const auto inputs = stencil.inputs.size();
  std::vector<bool> is_used(stencil.readable_images());
  const auto mark = [&](const Graph& graph) {
    for (const auto& [image, reads] : boxes_by_image(graph)) is_used[image] = true;
  };
  mark(stencil.graph);
  for (auto stage = stencil.stages.size(); stage-- > 0;) {
    if (is_used[inputs + stage]) mark(stencil.stages[stage].graph);
  }
  if (std::count(is_used.begin() + std::ssize(stencil.inputs), is_used.end(), false) == 0) return;

  std::vector<int> new_index(is_used.size());
  std::iota(new_index.begin(), new_index.end(), 0);
  const auto renumbered = [&](const Graph& graph) {
    return graph.rewritten([&](Graph& result, Node node, NodeId) {
      if (node.op == Op::read) node.integer = new_index[node.integer];
      return result.insert(std::move(node));
    });
  };
  std::vector<Stage> used;
  for (std::size_t i = 0; i < stencil.stages.size(); ++i) {
    if (!is_used[inputs + i]) continue;
    new_index[inputs + i] = static_cast<int>(inputs + used.size());
    used.push_back({stencil.stages[i].image, renumbered(stencil.stages[i].graph)});
  }
  stencil.stages = std::move(used);
  stencil.graph = renumbered(stencil.graph);
}

std::string identity_of(const Stencil& stencil) {
  if (stencil.unrolled) return identity_of(*stencil.unrolled);  // As in the first release.
  const auto borders = stencil.inputs.front().borders_text();
  auto text = fmt::format("{} {} {}{}", to_string(stencil.compute_type), stencil.dimensions,
                          stencil.channels, borders);
  for (const auto& input : stencil.inputs) {
    text += "\nin " + to_string(input.type);
    if (input.borders_text() != borders) text += input.borders_text();
    text += shape_text(stencil, input);
  }
  for (std::size_t i = 0; i < stencil.outputs.size(); ++i) {
    const auto& output = stencil.outputs[i];
    text += fmt::format("\nout {} {} {}{}", to_string(output.type), output.feeds.value_or(-1),
                        fmt::join(stencil.results_of(i), ","), shape_text(stencil, output));
  }
  for (const auto& argument : stencil.arguments) {
    text += fmt::format("\nargument {} {}", to_string(argument.type), argument.values.size());
  }
  text += text_of(stencil.graph);
  for (const auto& [image, graph] : stencil.stages) {
    text += "\nstage " + to_string(image.type) + image.borders_text() + shape_text(stencil, image) +
            text_of(graph);
    if (image.result_count > 1) text += fmt::format("\n{}", fmt::join(graph.results, ","));
  }
  for (const auto& list : stencil.constant_lists)
    text += fmt::format("\nlist {}", fmt::join(list, " "));
  return content_hash(text);
}

}  // namespace stenciltune::core
