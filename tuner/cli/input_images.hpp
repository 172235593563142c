#pragma once

#include "cli/image_files.hpp"
#include "config/config.hpp"
#include "config/overrides.hpp"
#include "stencil/model/reference.hpp"

namespace stenciltune::cli {

std::vector<std::string> names_of(const std::vector<core::ImageSpec>& images);

struct Inputs {
  std::vector<core::Pixels> pixels = {};
  Size job_size = {};
  std::optional<Layout> first_whole = {};  ///< Of the first that has all axes.
};

/// Reads the files that `--in` names, for the stencil that `config` gives under `overrides`. What
/// they show of its channels and its tables' lengths is added to those.
Inputs read_inputs(const core::Config& config, const core::Stencil& stencil,
                   const std::vector<std::string>& given, const std::optional<std::string>& size,
                   core::Overrides& overrides,
                   const std::function<core::Array(const core::Path&)>& read = core::read_image);

}  // namespace stenciltune::cli
