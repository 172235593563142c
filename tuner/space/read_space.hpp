#pragma once

#include <vector>

#include "config/config.hpp"
#include "space/space.hpp"

namespace stenciltune::core {

/// A config's `ConfigurationSpace.TuningParameters`, if it has any.
std::vector<Field> listed_parameters(const Config& config);
Parameter read_parameter(const Field& field);
/// All of them, under one limit of work.
std::vector<Parameter> read_parameters(const Config& config);

/// Adds a config's `ConfigurationSpace.Conditions` to a space that has all its parameters.
void add_conditions(const Config& config, Space& space);

/// The space that a config's `ConfigurationSpace` describes by itself.
Space read_space(const Config& config);

}  // namespace stenciltune::core
