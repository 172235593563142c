#include "expr/environment.hpp"

#include <array>

namespace stenciltune::core {

std::optional<Value> Environment::lookup(const std::string& name) {
  const auto found = values_.find(name);
  if (found == values_.end()) return std::nullopt;
  return found->second;
}

std::optional<Value> Environment::call(const std::string& /*name*/,
                                       std::span<const Value> /*arguments*/) {
  return std::nullopt;
}

std::optional<Value> Environment::call_value(const Value& /*callee*/,
                                             std::span<const Value> /*arguments*/) {
  return std::nullopt;
}

Value Environment::item(const Value& items, const Value& index) {
  const auto length = std::ssize(items.list());
  const auto place = index.integer();
  if (place < -length || place >= length)
    refuse("index {} is outside a list of {} items", place, length);
  return items.list()[place < 0 ? place + length : place];
}

std::vector<std::string> Environment::names() const {
  std::vector<std::string> result;
  result.reserve(values_.size());
  for (const auto& [name, value] : values_) result.push_back(name);
  return result;
}

Value Environment::apply(Operator op, const Value& operand) {
  spend(1);
  return operand.is_symbol() ? apply_to_symbols(op, {&operand, 1}) : fold(op, operand);
}

Value Environment::apply(Operator op, const Value& left, const Value& right) {
  spend(1 + left.full_length() + right.full_length());
  if (left.is_symbol() || right.is_symbol()) return apply_to_symbols(op, std::array{left, right});
  auto result = fold(op, left, right);
  spend(result.full_length());
  return result;
}

Value Environment::select(const Value& condition, const Value& if_true, const Value& if_false) {
  if (!condition.is_symbol()) return condition.truth() ? if_true : if_false;
  if (if_true.is_list() && if_false.is_list()) {
    auto items = if_true.list();
    if (items.size() != if_false.list().size())
      refuse("the data chooses between lists of {} and {} items", items.size(),
             if_false.list().size());
    for (std::size_t i = 0; i < items.size(); ++i)
      items[i] = select(condition, items[i], if_false.list()[i]);
    return items;
  }
  return apply_to_symbols(Operator::select, std::array{condition, if_true, if_false});
}

void Environment::spend(std::size_t work) {
  work_left_ -= static_cast<std::int64_t>(work);
  if (work_left_ < 0) refuse("this expands past the limit of {} operations", max_work_);
}

Value Environment::apply_to_symbols(Operator /*op*/, std::span<const Value> /*operands*/) {
  refuse("only constants can be used here");
}

}  // namespace stenciltune::core
