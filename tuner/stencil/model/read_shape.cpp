#include "stencil/model/read_shape.hpp"

#include <cmath>

#include "base/names.hpp"
#include "base/text.hpp"
#include "expr/environment.hpp"

namespace stenciltune::core {
namespace {

constexpr int least_scale = -20;
constexpr int most_scale = 4;

/// It may be an expression, such as "1 / 8".
int scale_at(const Field& field) {
  Environment no_names;
  const auto value = field.evaluated(no_names);
  const double scale = field.within([&] { return value.real(); });
  int exponent = 0;
  if (std::frexp(scale, &exponent) != 0.5 || exponent - 1 < least_scale ||
      exponent - 1 > most_scale) {
    field.reject(fmt::format("expected a power of two from 2**{} to {}, such as 0.5 or 2, not {}",
                             least_scale, 1 << most_scale, scale));
  }
  return exponent - 1;
}

/// As "xz", "x, z" or ["x", "z"]. Their order does not count: a file has z first and x last.
std::array<bool, 3> axes_at(const Field& field) {
  std::string letters;
  for (const auto& item : field.items()) letters += lower_case(item.text());
  std::erase_if(letters, [](char letter) { return letter == ',' || letter == ' '; });
  std::array<bool, 3> axes{};
  for (std::size_t axis = 0; axis < axes.size(); ++axis)
    axes[axis] = letters.find("xyz"[axis]) != std::string::npos;
  if (letters.empty() || std::ranges::count(axes, true) != std::ssize(letters))
    field.reject(
        fmt::format(R"(expected some of x, y and z, such as "z" or "xy", not {})", quote(letters)));
  return axes;
}

}  // namespace

ElementType type_at(const Field& field) {
  return field.within([&] { return parse_element_type(field.text()); });
}

void read_shape(const Field& field, ImageSpec& image) {
  constexpr Names<bool, 2> layouts{{{"interleaved", false}, {"planar", true}}};
  if (const auto channels = field.find("Channels")) {
    image.channels = static_cast<int>(channels->integer(1, max_channels));
    image.has_own_channels = true;
  }
  if (const auto layout = field.find("Layout"))
    image.is_planar = layout->within([&] { return parse_name(layouts, layout->text(), "layout"); });
  if (const auto scale = field.find("Scale")) image.scale.fill(scale_at(*scale));
  if (const auto axes = field.find("Axes")) image.axes = axes_at(*axes);
}

void finish_shapes(const Field& section, Stencil& stencil) {
  const auto finish = [&](ImageSpec& image) {
    if (stencil.dimensions == 2) image.scale[2] = 0;
    if (image.scale[0] != 0 && stencil.has_margin()) {
      section.at("Border").reject(fmt::format(
          "'interior' cannot go with the Scale of '{}'; test x, y and z against the edges instead",
          image.name));
    }
  };
  for (auto& input : stencil.inputs) finish(input);
  for (auto& stage : stencil.stages) finish(stage.image);
  for (auto& output : stencil.outputs) finish(output);
}

void check_feeds(const Field& feeds, const ImageSpec& output, const ImageSpec& input) {
  const auto match = [&](const char* what, const auto& describe) {
    if (describe(output) == describe(input)) return;
    feeds.reject(fmt::format("'{}' {} but '{}' {}; the {} must match", output.name,
                             describe(output), input.name, describe(input), what));
  };
  if (input.is_table())
    feeds.reject(fmt::format("'{}' is a table, which nothing can feed", input.name));
  match("types", [](const ImageSpec& image) { return "is " + to_string(image.type); });
  match("channels",
        [](const ImageSpec& image) { return fmt::format("has {} channel(s)", image.channels); });
  match("layouts", [](const ImageSpec& image) {
    return std::string(image.shape().is_planar ? "is planar" : "is interleaved");
  });
  match("scales", [](const ImageSpec& image) {
    return fmt::format("has the scale {}", std::ldexp(1, image.scale[0]));
  });
  match("axes", [](const ImageSpec& image) { return "has the axes " + image.axes_text(); });
}

}  // namespace stenciltune::core
