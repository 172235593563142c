#pragma once

#include "config/config.hpp"
#include "t1/expectations.hpp"
#include "t1/kernel_file.hpp"
#include "t1/launch_shape.hpp"
#include "t1/problem_size.hpp"

namespace stenciltune::core {

/// A kernel, and how it is launched.
struct UserKernel {
  KernelFile file;
  LaunchShape shape;
};

/// A config's `KernelSpecification`, read and checked, with the files that it names.
struct Specification {
  Config config;
  Field section;
  std::vector<Parameter> parameters;
  ProblemSize problem_size;
  std::vector<UserArgument> arguments;
  Expectations expectations;
  UserKernel kernel;
  std::optional<UserKernel> reference = {};

  Program program(const UserKernel& which, const Configuration& configuration, const Size& size,
                  const Gpu& gpu) const;
};

/// `values` replaces the `FillValue` of arguments, by name, with JSON text.
Specification read_specification(Config config, const Checking& checking,
                                 const std::vector<std::pair<std::string, std::string>>& values);

/// The space that a config's `ConfigurationSpace` describes, whose conditions may use
/// `ProblemSize`. It reads no other file. With no size, it takes the config's own.
Space space_at_size(const Config& config, const std::optional<Size>& size);

}  // namespace stenciltune::core
