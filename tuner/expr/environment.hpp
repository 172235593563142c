#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "expr/limits.hpp"
#include "expr/operators.hpp"
#include "expr/value.hpp"

namespace stenciltune::core {

/// The names an expression can use, and its allowance of work. A subclass adds functions and
/// gives symbols their meaning.
class Environment {
 public:
  Environment() = default;
  explicit Environment(std::int64_t max_work) : max_work_(max_work) {}
  virtual ~Environment() = default;

  void define(const std::string& name, Value value) { values_[name] = std::move(value); }

  virtual std::optional<Value> lookup(const std::string& name);
  /// Empty if there is no such function. The language's own come after these.
  virtual std::optional<Value> call(const std::string& name, std::span<const Value> arguments);
  /// Empty if the value cannot be called.
  virtual std::optional<Value> call_value(const Value& callee, std::span<const Value> arguments);
  /// `items[index]`.
  virtual Value item(const Value& items, const Value& index);
  /// For suggestions.
  virtual std::vector<std::string> names() const;

  /// Folds constants, and passes anything else to `apply_to_symbols`.
  Value apply(Operator op, const Value& operand);
  Value apply(Operator op, const Value& left, const Value& right);
  /// Of two lists, it selects item by item.
  Value select(const Value& condition, const Value& if_true, const Value& if_false);

  /// Counts work, and refuses to go on past the limit.
  void spend(std::size_t work);

 protected:
  virtual Value apply_to_symbols(Operator op, std::span<const Value> operands);

 private:
  std::map<std::string, Value> values_;
  std::int64_t max_work_ = max_evaluation_work;
  std::int64_t work_left_ = max_work_;
};

}  // namespace stenciltune::core
