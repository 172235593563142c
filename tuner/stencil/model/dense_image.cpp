#include "stencil/model/dense_image.hpp"

#include <algorithm>
#include <cstring>

#include "expr/operators.hpp"

namespace stenciltune::core {

constexpr std::int64_t outside = -1;

/// Written apart from the templates' own mapping, so that each checks the other.
std::int64_t through_border(Sides sides, std::int64_t index, std::int64_t count) {
  while (index < 0 || index >= count) {
    switch (index < 0 ? sides.low : sides.high) {
      case Border::constant: return outside;
      case Border::interior:  // Only cells that no output depends on come here.
      case Border::replicate: return index < 0 ? 0 : count - 1;
      case Border::wrap: return floor_remainder(index, count);
      case Border::reflect: index = index < 0 ? -1 - index : 2 * count - 1 - index; break;
      case Border::reflect101:
        index = count == 1 ? 0 : (index < 0 ? -index : 2 * count - 2 - index);
        break;
    }
  }
  return index;
}

DenseImage::DenseImage(const ImageSpec& spec, const Size& job) : spec_(&spec) {
  const auto extent =
      spec.is_reduction() ? extent_of(job) : host::extent_of(spec.shape(), extent_of(job));
  extent_ = {spec.is_table() ? spec.table_length : extent[0], extent[1], extent[2]};
}

std::size_t DenseImage::bytes() const {
  return extent_[0] * extent_[1] * extent_[2] * spec_->channels * size_of(spec_->type);
}

std::size_t DenseImage::offset_of(const Cell& cell, int channel) const {
  const auto pixel = (cell[2] * extent_[1] + cell[1]) * extent_[0] + cell[0];
  if (spec_->channels == 1) channel = 0;
  const auto element = spec_->is_planar ? channel * extent_[0] * extent_[1] * extent_[2] + pixel
                                        : pixel * spec_->channels + channel;
  return element * size_of(spec_->type);
}

Scalar DenseImage::read(const Pixels& pixels, const Node& node, Cell cell, int channel,
                        ElementType compute_type) const {
  const auto& image = *spec_;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!image.axes[axis] && !image.is_table()) cell[axis] = 0;
    cell[axis] = through_border(image.borders[axis], cell[axis], extent_[axis]);
    if (cell[axis] == outside)
      return leaf_value(node, rounded_to(image.type, image.border_value), compute_type);
  }
  const char* element = &pixels[offset_of(cell, channel)];
  if (image.type != ElementType::int64)
    return leaf_value(node, load_element(image.type, element), compute_type);
  Scalar value;
  std::memcpy(&value.integer, element, sizeof value.integer);
  return value;
}

void DenseImage::store(Pixels& pixels, const Node& node, Scalar value, const Cell& cell,
                       int channel) const {
  const auto type = spec_->type;
  char* to = &pixels[offset_of(cell, channel)];
  if (node.is_real) return store_element(type, value.real, to);
  if (type == ElementType::int64) {
    std::memcpy(to, &value.integer, sizeof value.integer);
  } else if (type == ElementType::float32) {  // Straight, since through double would round twice.
    store_element(type, static_cast<float>(value.integer), to);
  } else {
    store_element(type, static_cast<double>(value.integer), to);
  }
}

double given_value(const Stencil& stencil, std::span<const Argument> arguments, const Node& node,
                   std::int64_t index) {
  std::span<const double> values = node.op == Op::constant_item
                                       ? stencil.constant_lists.at(node.integer)
                                       : arguments[node.integer].values;
  if (node.op != Op::constant_item)
    values = values.subspan(node.offset[0], std::max(1, node.offset[1]));
  return values[std::clamp<std::int64_t>(index, 0, std::ssize(values) - 1)];
}

}  // namespace stenciltune::core
