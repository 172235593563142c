#include "expr/evaluate.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "expr/builtins.hpp"
#include "expr/lexer.hpp"

namespace stenciltune::core {
namespace {

using Kind = Expression::Kind;

class Evaluator {
 public:
  explicit Evaluator(Environment& environment) : environment_(environment) {}

  Value value_of(const Expression& expression) {
    try {
      environment_.spend(1);
      return dispatch(expression);
    } catch (const ExpressionError&) {
      throw;
    } catch (const Error& error) {
      throw ExpressionError(expression.column, error.what());
    }
  }

 private:
  Value dispatch(const Expression& e) {
    switch (e.kind) {
      case Kind::name: return named(e.name);
      case Kind::list: return values_of(e.children);
      case Kind::unary: return environment_.apply(e.operators[0], value_of(e.children[0]));
      case Kind::arithmetic: return arithmetic(e);
      case Kind::comparison: return comparison(e);
      case Kind::membership: return membership(e);
      case Kind::conjunction:
      case Kind::disjunction: return short_circuit(e);
      case Kind::conditional: return conditional(e);
      case Kind::index: return indexed(e);
      case Kind::call: return call(e);
      case Kind::value_call: return value_call(e);
      case Kind::comprehension: {
        Value::List items;
        expand(e, 1, items);
        return items;
      }
      default: return e.value;
    }
  }

  Value::List values_of(const std::vector<Expression>& expressions) {
    Value::List values;
    values.reserve(expressions.size());
    for (const auto& expression : expressions) values.push_back(value_of(expression));
    return values;
  }

  std::optional<Value> find(const std::string& name) {
    const auto local = std::find_if(locals_.rbegin(), locals_.rend(),
                                    [&](const auto& entry) { return entry.first == name; });
    return local != locals_.rend() ? local->second : environment_.lookup(name);
  }

  Value named(const std::string& name) {
    if (auto value = find(name)) return *value;
    auto known = environment_.names();
    for (const auto& entry : locals_) known.emplace_back(entry.first);
    refuse("unknown name {}{}", quote(name), suggest(name, known));
  }

  Value call(const Expression& e) {
    const auto arguments = values_of(e.children);
    if (auto result = environment_.call(e.name, arguments)) return *result;
    if (auto result = call_builtin(e.name, arguments, environment_)) return *result;
    if (const auto callee = find(e.name)) {
      if (auto result = environment_.call_value(*callee, arguments)) return *result;
      refuse("{} is not a function or an image", quote(e.name));
    }
    auto known = environment_.names();
    for (auto& name : builtin_names()) known.push_back(std::move(name));
    refuse("unknown name {}{}", quote(e.name), suggest(e.name, known));
  }

  Value value_call(const Expression& e) {
    const auto values = values_of(e.children);
    if (auto result = environment_.call_value(values[0], std::span(values).subspan(1)))
      return *result;
    refuse("{} is not a function or an image", values[0].kind_name());
  }

  Value arithmetic(const Expression& e) {
    auto result = value_of(e.children[0]);
    for (std::size_t i = 0; i < e.operators.size(); ++i) {
      result = environment_.apply(e.operators[i], result, value_of(e.children[i + 1]));
    }
    return result;
  }

  Value comparison(const Expression& e) {
    Value all = true;
    auto left = value_of(e.children[0]);
    for (std::size_t i = 0; i < e.operators.size() && (all.is_symbol() || all.truth()); ++i) {
      const auto right = value_of(e.children[i + 1]);
      all = environment_.select(all, environment_.apply(e.operators[i], left, right), false);
      left = right;
    }
    return all;
  }

  Value membership(const Expression& e) {
    const auto wanted = value_of(e.children[0]);
    const auto items = value_of(e.children[1]);
    Value found = false;
    for (const auto& item : items.list()) {
      found = environment_.select(found, true, environment_.apply(Operator::equal, wanted, item));
    }
    return found;
  }

  Value short_circuit(const Expression& e) {
    const bool is_or = e.kind == Kind::disjunction;
    auto result = value_of(e.children[0]);
    for (std::size_t i = 1; i < e.children.size(); ++i) {
      if (!result.is_symbol() && result.truth() == is_or) break;
      const auto other = value_of(e.children[i]);
      result = is_or ? environment_.select(result, result, other)
                     : environment_.select(result, other, result);
    }
    return result;
  }

  Value conditional(const Expression& e) {
    const auto condition = value_of(e.children[0]);
    if (!condition.is_symbol()) return value_of(e.children[condition.truth() ? 1 : 2]);
    const auto if_true = value_of(e.children[1]);
    return environment_.select(condition, if_true, value_of(e.children[2]));
  }

  Value indexed(const Expression& e) {
    auto result = value_of(e.children[0]);
    for (std::size_t i = 1; i < e.children.size(); ++i)
      result = environment_.item(result, value_of(e.children[i]));
    return result;
  }

  void expand(const Expression& comprehension, std::size_t clause_index, Value::List& items) {
    if (clause_index == comprehension.children.size()) {
      items.push_back(value_of(comprehension.children[0]));
      check_list_length(static_cast<double>(items.size()));
      return;
    }
    const auto& clause = comprehension.children[clause_index];
    const auto subject = value_of(clause.children[0]);
    if (clause.kind == Kind::filter) {
      if (subject.truth()) expand(comprehension, clause_index + 1, items);
      return;
    }
    const auto outer = locals_.size();
    for (const auto& item : subject.list()) {
      bind(clause.target, item);
      expand(comprehension, clause_index + 1, items);
      locals_.resize(outer);
    }
  }

  void bind(const LoopTarget& target, const Value& value) {
    if (target.parts.empty()) {
      locals_.emplace_back(target.name, value);
      return;
    }
    const auto& items = value.list();
    if (items.size() != target.parts.size())
      refuse("this loop unpacks {} item{} from a list of {}", target.parts.size(),
             target.parts.size() == 1 ? "" : "s", items.size());
    environment_.spend(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) bind(target.parts[i], items[i]);
  }

  Environment& environment_;
  std::vector<std::pair<std::string_view, Value>> locals_;
};

}  // namespace

Value evaluate(const Expression& expression, Environment& environment) {
  return Evaluator(environment).value_of(expression);
}

}  // namespace stenciltune::core
