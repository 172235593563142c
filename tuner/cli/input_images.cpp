#include "cli/input_images.hpp"

#include "stencil/model/read_stencil.hpp"

namespace stenciltune::cli {

using namespace core;

namespace {

Size size_of_job(const Stencil& stencil, const std::vector<Path>& files,
                 const std::vector<Size>& sizes, const std::optional<std::string>& given) {
  const auto size = given ? parse_size(*given) : job_size_from(stencil, sizes);
  if (!size)
    refuse("no input has a scale of 1 and all axes, so the job's size is not known; give --size");
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const auto& input = stencil.inputs[i];
    const auto wanted = input.is_table() ? sizes[i] : input.stored_size(*size, 1);
    if (sizes[i] == wanted) continue;
    refuse("{}: is {}, but {} must be {}{}", files[i].string(), to_string(sizes[i]),
           title_of(input, true), to_string(wanted), why_this_size(input, *size, 1));
  }
  return *size;
}

}  // namespace

std::vector<std::string> names_of(const std::vector<ImageSpec>& images) {
  std::vector<std::string> names(images.size());
  for (std::size_t i = 0; i < images.size(); ++i) names[i] = images[i].name;
  return names;
}

Inputs read_inputs(const Config& config, const Stencil& stencil,
                   const std::vector<std::string>& given, const std::optional<std::string>& size,
                   Overrides& overrides, const std::function<Array(const Path&)>& read) {
  const auto files = files_for(names_of(stencil.inputs), given, "--in");
  if (states_channels(config)) overrides.channels = stencil.channels;
  Inputs inputs;
  std::vector<Size> sizes;
  for (const auto& input : stencil.inputs) {
    const auto& file = files[inputs.pixels.size()];
    auto array = read(file);
    if (!serves_as(array.type, input.type)) {
      refuse("{}: holds {}, but {} is {}", file.string(), to_string(array.type),
             title_of(input, true), to_string(input.type));
    }
    const auto layout = fit_to(input, array, file, stencil.dimensions,
                               input.has_own_channels ? input.channels : overrides.channels);
    if (!input.has_own_channels) overrides.channels = layout.channels;
    if (input.is_table()) overrides.table_lengths[input.name] = layout.size.width;
    if (input.has_all_axes() && !inputs.first_whole) inputs.first_whole = layout;
    sizes.push_back(layout.size);
    inputs.pixels.push_back(std::move(array.bytes));
  }
  inputs.job_size = size_of_job(stencil, files, sizes, size);
  return inputs;
}

}  // namespace stenciltune::cli
