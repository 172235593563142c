#include "space/read_space.hpp"

#include <algorithm>
#include <memory>
#include <set>

#include "base/text.hpp"
#include "expr/evaluate.hpp"

namespace stenciltune::core {
namespace {

std::vector<Field> space_items(const Config& config, const std::string& key) {
  const auto section = config.root().find("ConfigurationSpace");
  return section ? section->items_at(key) : std::vector<Field>{};
}

struct Condition {
  Expression expression;
  std::vector<std::pair<std::size_t, Parameter>> parameters;  ///< Those it names, with their index.
};

Constraint read_condition(const Config& config, const Field& field, const Space& space) {
  auto condition = std::make_shared<Condition>();
  condition->expression = field.within([&] { return parse_expression(field.text()); });
  std::vector<std::string> known;
  for (const auto& parameter : space.parameters) known.push_back(parameter.name);
  std::size_t last = 0;
  for (const auto& name : free_names(condition->expression)) {
    const std::size_t index = std::find(known.begin(), known.end(), name) - known.begin();
    if (index == known.size())
      field.reject(fmt::format("unknown parameter {}{}", quote(name), suggest(name, known)));
    condition->parameters.emplace_back(index, space.parameters[index]);
    last = std::max(last, index);
  }
  // The field points into the config's document, so that is kept too.
  return {
      last, [condition, field, document = config.document](const Point& point) {
        Environment environment;
        for (const auto& [index, parameter] : condition->parameters) {
          environment.define(parameter.name, to_value(parameter.values[point[index]]));
        }
        return field.within([&] { return evaluate(condition->expression, environment).truth(); });
      }};
}

}  // namespace

std::vector<Field> listed_parameters(const Config& config) {
  auto fields = space_items(config, "TuningParameters");
  std::set<std::string> names;
  for (const auto& field : fields) {
    const auto name = field.at("Name");
    if (!names.emplace(trim(name.text())).second)
      name.reject(quote(name.text()) + " is listed twice");
  }
  return fields;
}

Parameter read_parameter(const Field& field) {
  Parameter parameter{std::string(trim(field.at("Name").text())), {}};
  if (!is_identifier(parameter.name))
    field.at("Name").reject(quote(parameter.name) + " cannot be a parameter's name");
  const auto values_field = field.at("Values");
  Environment environment;
  const auto values = values_field.evaluated(environment);
  values_field.within([&] {
    std::set<ParameterValue> seen;
    for (const auto& item : values.is_list() ? values.list() : Value::List{values}) {
      const auto value = to_parameter_value(item);
      if (seen.insert(value).second) parameter.values.push_back(value);
    }
  });
  if (parameter.values.empty()) values_field.reject("a parameter needs at least one value");
  if (const auto given = field.find("Default")) {
    parameter.default_value = given->within([&] { return to_parameter_value(given->literal()); });
  }
  return parameter;
}

void add_conditions(const Config& config, Space& space) {
  for (const auto& condition : space_items(config, "Conditions")) {
    const auto expression = condition.is_text() ? condition : condition.at("Expression");
    space.constraints.push_back(read_condition(config, expression, space));
  }
}

Space read_space(const Config& config) {
  Space space;
  for (const auto& field : listed_parameters(config))
    space.parameters.push_back(read_parameter(field));
  add_conditions(config, space);
  return space;
}

}  // namespace stenciltune::core
