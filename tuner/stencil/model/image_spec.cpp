#include "stencil/model/image_spec.hpp"

#include <bit>

#include <cmath>
#include "base/names.hpp"

namespace stenciltune::core {
namespace {

constexpr Names<Border, 9> border_names{{
    {"replicate", Border::replicate},
    {"reflect", Border::reflect},
    {"reflect101", Border::reflect101},
    {"wrap", Border::wrap},
    {"constant", Border::constant},
    {"interior", Border::interior},
    {"nearest", Border::replicate},
    {"mirror", Border::reflect101},
    {"reflect_101", Border::reflect101},
}};

}  // namespace

Border parse_border(std::string_view name) { return parse_name(border_names, name, "border"); }
std::string to_string(Border border) { return name_in(border_names, border); }

std::string to_string(Sides sides) {
  return to_string(sides.low) + (sides.low == sides.high ? "" : "/" + to_string(sides.high));
}

host::ImageShape ImageSpec::shape() const {
  if (is_reduction()) return {.element_bytes = size_of(type), .axes = {}};
  return {size_of(type), channels, is_planar && channels > 1, scale, axes};
}

Size ImageSpec::stored_size(const Size& job, int steps) const {
  if (shape().is_flat()) return {is_table() ? table_length : steps, 1, 1};
  return to_size(host::stored_extent(shape(), extent_of(job)));
}

std::uint64_t ImageSpec::stored_bytes(const Size& job, int steps) const {
  return cell_count(stored_size(job, steps)) * shape().channels * size_of(type);
}

std::string ImageSpec::axes_text() const {
  std::string text;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (shape().axes[axis]) text += "xyz"[axis];
  }
  return text;
}

bool ImageSpec::has_constant_border() const {
  return has_border(0, Border::constant) || has_border(1, Border::constant) ||
         has_border(2, Border::constant);
}

std::string ImageSpec::borders_text() const {
  std::string text;
  for (std::size_t axis = 0; axis < borders.size(); ++axis) {
    text += " " + to_string(borders[axis]);
    if (has_border(axis, Border::constant))
      text += fmt::format("={:x}", std::bit_cast<std::uint64_t>(border_value));
  }
  return text;
}

std::string title_of(const ImageSpec& image, bool is_input) {
  const auto* flat = is_input ? "table" : "reduction";
  const auto* other = is_input ? "input" : "output";
  return fmt::format("the {} '{}'", image.shape().is_flat() ? flat : other, image.name);
}

std::string why_this_size(const ImageSpec& image, const Size& job, int steps) {
  if (image.is_table()) return fmt::format(": one row of 1 to {} items", host::max_table_length);
  if (image.is_reduction()) return fmt::format(": a value for each of {} step(s)", steps);
  auto text = " in a job of " + to_string(job);
  if (image.scale[0] != 0)
    text += fmt::format(", with its Scale of {}", std::ldexp(1, image.scale[0]));
  return image.has_all_axes() ? text
                              : text + fmt::format(", with its Axes of '{}'", image.axes_text());
}

}  // namespace stenciltune::core
