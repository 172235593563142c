#include "t1/formula.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "expr/evaluate.hpp"

namespace stenciltune::core {
namespace {

using Kind = Expression::Kind;

const std::string size_name = "ProblemSize";
/// With one axis, `ProblemSize` is a number, and this is the list of it.
const std::string size_list_name = "ProblemSize[]";

bool takes_list(const Expression& e) {
  const std::set<std::string> reductions{"max", "min", "len", "sum"};
  return e.kind == Kind::index || e.kind == Kind::loop ||
         (e.kind == Kind::call && e.children.size() == 1 && reductions.contains(e.name));
}

}  // namespace

Formula::Formula(Field field, const std::vector<Parameter>& parameters, const std::string& index)
    : field_(std::move(field)), text_(field_.is_text() ? field_.text() : to_text(field_.json())) {
  if (field_.is_text()) {
    expression_ = field_.within([&] { return parse_expression(text_); });
  } else {
    expression_.value = field_.literal();
  }
  std::erase(text_, ' ');
  if (const auto number = parse_real(text_)) text_ = fmt::format("{}", *number);

  std::vector<std::string> known{size_name};
  for (const auto& parameter : parameters) known.push_back(parameter.name);
  auto free = free_names(expression_);
  free.erase(index);
  for (const auto& name : free) {
    if (std::find(known.begin(), known.end(), name) == known.end())
      field_.reject(fmt::format("unknown name {}{}", quote(name), suggest(name, known)));
  }
  bind(expression_, false, parameters, free);
}

void Formula::bind(Expression& expression, bool wants_list,
                   const std::vector<Parameter>& parameters, const std::set<std::string>& free) {
  for (std::size_t i = 0; i < expression.children.size(); ++i)
    bind(expression.children[i], i == 0 && takes_list(expression), parameters, free);
  if (expression.kind != Kind::name || !free.contains(expression.name)) return;
  const auto parameter = std::find_if(parameters.begin(), parameters.end(), [&](const auto& known) {
    return known.name == expression.name;
  });
  if (parameter == parameters.end()) {
    follows_size_ = true;
    if (wants_list) expression.name = size_list_name;
  } else if (wants_list || parameter->values.size() == 1) {
    Value::List values;
    for (const auto& value : parameter->values) values.push_back(to_value(value));
    expression.kind = Kind::literal;
    expression.value = wants_list ? Value(values) : values[0];
  } else {
    tuned_names_.insert(expression.name);
  }
}

void Formula::expect_untuned(const std::string& subject) const {
  if (tuned_names_.empty()) return;
  field_.reject(
      fmt::format("{0} is the same for all candidates, so it cannot depend on {1}; "
                  "max({1}) is the largest of its values",
                  subject, *tuned_names_.begin()));
}

Environment Formula::environment_for(const Extents& extents) {
  Environment environment;
  if (extents.empty()) return environment;
  const Value all = Value::List(extents.begin(), extents.end());
  environment.define(size_list_name, all);
  environment.define(size_name, extents.size() == 1 ? Value(extents[0]) : all);
  return environment;
}

Value Formula::value_in(Environment& environment) const {
  return field_.within([&] { return evaluate(expression_, environment); });
}

Value Formula::value(const Extents& extents, const Configuration& configuration) const {
  if (follows_size_ && extents.empty()) field_.reject("there is no ProblemSize for it to use");
  auto environment = environment_for(extents);
  for (const auto& name : tuned_names_) environment.define(name, to_value(configuration.at(name)));
  return value_in(environment);
}

std::int64_t Formula::whole(std::int64_t least, const Extents& extents,
                            const Configuration& configuration) const {
  constexpr double most = 0x1p48;
  const auto result = value(extents, configuration);
  const double number = std::trunc(field_.within([&] { return result.real(); }));
  if (!(number >= static_cast<double>(least) && number <= most))
    field_.reject(fmt::format("it is {}, and must be from {} to 2^48", number, least));
  return static_cast<std::int64_t>(number);
}

}  // namespace stenciltune::core
