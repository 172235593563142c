#include "space/configuration.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/field.hpp"

namespace stenciltune::core {

ParameterValue to_parameter_value(const Value& value) {
  if (value.is_bool()) return value.truth();
  if (value.is_integer()) return value.integer();
  if (value.is_text()) return value.text();
  return value.real();
}

Value to_value(const ParameterValue& value) {
  return std::visit([](const auto& held) { return Value(held); }, value);
}

std::string to_string(const ParameterValue& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::string to_string(const Configuration& configuration) {
  std::vector<std::string> settings;
  for (const auto& [name, value] : configuration) settings.push_back(name + "=" + to_string(value));
  return printable(join(settings, " "));
}

Json configuration_to_json(const Configuration& configuration) {
  auto json = Json::object();
  for (const auto& setting : configuration) {
    std::visit([&](const auto& held) { json[setting.first] = held; }, setting.second);
  }
  return json;
}

Configuration configuration_from_json(const Json& json) {
  Configuration configuration;
  for (const auto& member : Field(json, "configuration").members()) {
    const auto& field = member.second;
    configuration[member.first] = field.within([&] { return to_parameter_value(field.literal()); });
  }
  return configuration;
}

void parse_setting(std::string_view text, Configuration& configuration) {
  const auto equals = text.find('=');
  if (equals == std::string_view::npos) refuse("expected PARAM=VALUE, not {}", quote(text));
  const auto given = trim(text.substr(equals + 1));
  auto& value = configuration[std::string(trim(text.substr(0, equals)))];
  if (const auto integer = parse_integer(given)) {
    value = *integer;
  } else if (const auto real = parse_real(given)) {
    value = *real;
  } else if (lower_case(given) == "true" || lower_case(given) == "false") {
    value = lower_case(given) == "true";
  } else {
    value = std::string(given);
  }
}

}  // namespace stenciltune::core
