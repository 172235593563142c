#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>

#include "base/json.hpp"
#include "expr/value.hpp"

namespace stenciltune::core {

using ParameterValue = std::variant<std::int64_t, double, bool, std::string>;

/// A value for each tunable parameter.
using Configuration = std::map<std::string, ParameterValue>;

/// Refuses a list.
ParameterValue to_parameter_value(const Value& value);
Value to_value(const ParameterValue& value);

std::string to_string(const ParameterValue& value);
/// "a=1 b=2", for people.
std::string to_string(const Configuration& configuration);

Json configuration_to_json(const Configuration& configuration);
Configuration configuration_from_json(const Json& json);

/// Reads `NAME=VALUE` into `configuration`. A value that is no number or bool is a string.
void parse_setting(std::string_view text, Configuration& configuration);

}  // namespace stenciltune::core
