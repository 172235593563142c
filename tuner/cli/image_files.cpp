#include "cli/image_files.hpp"

#include <algorithm>

#include <fmt/ranges.h>
#include "base/error.hpp"
#include "base/text.hpp"

namespace stenciltune::cli {

using namespace core;

std::vector<Path> files_for(const std::vector<std::string>& names,
                            const std::vector<std::string>& given, const std::string& flag) {
  std::vector<Path> files(names.size());
  for (const auto& word : given) {
    const auto name = word.substr(0, word.find('='));
    std::size_t index = std::find(names.begin(), names.end(), name) - names.begin();
    const bool is_named = name.size() < word.size() && index < names.size();
    std::error_code absent;
    const bool has_wrong_name =
        name.size() < word.size() && is_identifier(name) && !std::filesystem::exists(word, absent);
    if (!is_named && (names.size() > 1 || has_wrong_name)) {
      refuse("{} {}: write NAME=FILE, with the name of one of the stencil's images{}", flag,
             quote(word), suggest(name, names));
    }
    if (!is_named) index = 0;
    if (!files[index].empty()) refuse("{}: '{}' is given twice", flag, names[index]);
    files[index] = is_named ? word.substr(name.size() + 1) : word;
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (files[i].empty()) refuse("{} {}=FILE is missing", flag, names[i]);
  }
  return files;
}

namespace {

/// Takes elements in rows of `columns`, and returns them column by column.
std::string transposed(const std::string& bytes, std::size_t columns, std::size_t element_bytes) {
  std::string result(bytes.size(), '\0');
  const auto rows = bytes.size() / element_bytes / columns;
  for (std::size_t i = 0; i < rows * columns; ++i)
    bytes.copy(&result[(i % columns * rows + i / columns) * element_bytes], element_bytes,
               i * element_bytes);
  return result;
}

/// Such as "[z,] y, x [, channel]".
std::string expected_axes(const ImageSpec& image, std::optional<int> channels) {
  if (image.is_table()) return "one axis";
  std::vector<std::string> names;
  for (const char axis : image.axes_text()) names.insert(names.begin(), {axis});
  const auto cells = image.has_all_axes() ? "[z,] y, x" : join(names, ", ");
  if (!channels) return image.is_planar ? "[channel,] " + cells : cells + " [, channel]";
  if (*channels == 1) return cells + ", with 1 channel";
  return fmt::format(fmt::runtime(image.is_planar ? "channel, {}, with {} planar channels"
                                                  : "{}, channel, with {} channels"),
                     cells, *channels);
}

/// Whether the shape has an axis of channels, where no file format says so.
bool seems_to_have_channels(const ImageSpec& image, const std::vector<std::int64_t>& shape,
                            int dimensions, std::optional<int> channels) {
  if (channels.value_or(1) > 1) return true;
  if (image.is_table()) return false;
  if (!image.has_all_axes())
    return !channels && shape.size() > image.axes_text().size() &&
           std::ranges::count(shape, 1) == 0;
  if (image.is_planar) return shape.size() == 4 || (!channels && std::ssize(shape) > dimensions);
  return shape.size() == 4 || (shape.size() == 3 && dimensions == 2 && shape.back() == 1);
}

}  // namespace

Layout fit_to(const ImageSpec& image, Array& array, const Path& file, int dimensions,
              std::optional<int> channels) {
  constexpr int most_colours = 4;
  auto shape = array.shape;
  const auto described = fmt::format("{}: has shape ({})", file.string(), fmt::join(shape, ", "));
  const auto expect = [&](bool is_right) {
    if (!is_right)
      refuse("{}, but {} takes {}", described, title_of(image, true),
             expected_axes(image, channels));
  };
  expect(!shape.empty() && shape.size() <= 4);
  const bool is_in_pages = array.is_stack && !array.has_channel_axis && !image.is_planar;
  if (is_in_pages && channels.value_or(1) > 1)
    refuse("{}, in pages of one channel, but {} has {}", described, title_of(image, true),
           *channels);
  Layout layout{.size = {},
                .has_channel_axis =
                    array.has_channel_axis ||
                    (!is_in_pages && seems_to_have_channels(image, shape, dimensions, channels))};
  if (!layout.has_channel_axis && !is_in_pages && !channels && dimensions == 2 &&
      shape.size() == 3 && shape.back() <= most_colours) {
    refuse(
        "{0}, which could be one image of {1} channels or a batch {1} wide; say which with "
        "--channels {1} or --channels 1",
        described, shape.back());
  }
  if (layout.has_channel_axis) {
    const auto axis = image.is_planar && !array.has_channel_axis ? shape.begin() : shape.end() - 1;
    expect(shape.size() > (image.has_all_axes() ? 2 : 1) && *axis == channels.value_or(*axis));
    if (*axis > max_channels)
      refuse("{}, but an image has at most {} channels", described, max_channels);
    layout.channels = static_cast<int>(*axis);
    shape.erase(axis);
    if (image.is_planar && array.has_channel_axis)
      array.bytes = transposed(array.bytes, layout.channels, size_of(array.type));
  }
  const auto axes = std::max<std::size_t>(1, image.axes_text().size());
  if (shape.size() > axes) {  // As it is shaped to broadcast.
    const bool shows_all_axes = !image.is_table() &&
                                std::ssize(shape) >= (image.axes[2] ? 3 : dimensions) &&
                                shape.size() <= 3;
    for (std::size_t axis = 0; shows_all_axes && axis < shape.size(); ++axis)
      expect(image.axes[axis] || shape.rbegin()[static_cast<int>(axis)] == 1);
    std::erase(shape, 1);
  }
  expect(shape.size() <= axes);
  layout.rank = shape.size();
  shape.insert(shape.begin(), 3 - shape.size(), 1);
  layout.size = {shape[2], shape[1], shape[0]};
  return layout;
}

Array array_for(const ImageSpec& output, const Size& size, const Layout& like, const Path& file) {
  if (output.is_reduction()) return {output.type, {size.width}, {}};
  const bool keeps_one_channel = like.has_channel_axis && like.channels == 1 && !output.is_planar;
  Array array{output.type,
              {size.depth, size.height, size.width},
              {},
              output.channels > 1 || keeps_one_channel};
  const std::size_t least_rank = std::max<std::size_t>(like.rank, array.has_channel_axis ? 2 : 1);
  while (array.shape.size() > least_rank && array.shape[0] == 1)
    array.shape.erase(array.shape.begin());
  if (!array.has_channel_axis) return array;
  array.has_channel_axis = !output.is_planar || lower_case(file.extension().string()) != ".npy";
  array.shape.insert(array.has_channel_axis ? array.shape.end() : array.shape.begin(),
                     output.channels);
  return array;
}

void fill(Array& array, const ImageSpec& output, std::string pixels) {
  const std::size_t bytes = size_of(output.type);
  array.bytes = output.shape().is_planar && array.has_channel_axis
                    ? transposed(pixels, pixels.size() / bytes / output.channels, bytes)
                    : std::move(pixels);
}

}  // namespace stenciltune::cli
