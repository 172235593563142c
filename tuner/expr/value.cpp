#include "expr/value.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "expr/limits.hpp"

namespace stenciltune::core {

/// Lists share their items, so their depth and full length are limited as they are made.
struct Value::Items {
  List values;
  int depth = 1;
  std::size_t full_length = 0;
};

Value::Value(List items) {
  Items made{std::move(items)};
  for (const auto& item : made.values) {
    made.full_length += 1 + item.full_length();
    if (const auto* inner = std::get_if<SharedList>(&item.data_))
      made.depth = std::max(made.depth, (*inner)->depth + 1);
  }
  if (made.depth > max_list_depth) refuse("lists nest deeper than the limit of {}", max_list_depth);
  check_list_length(static_cast<double>(made.full_length));
  data_ = std::make_shared<const Items>(std::move(made));
}

std::int64_t Value::integer() const {
  if (const auto* value = std::get_if<std::int64_t>(&data_)) return *value;
  if (!is_bool()) refuse("expected a constant integer, not {}", kind_name());
  return std::get<bool>(data_) ? 1 : 0;
}

double Value::real() const {
  if (!is_number()) refuse("expected a number, not {}", kind_name());
  return is_real() ? std::get<double>(data_) : static_cast<double>(integer());
}

Symbol Value::symbol() const {
  if (!is_symbol()) refuse("expected a value from the data, not {}", kind_name());
  return std::get<Symbol>(data_);
}

const std::string& Value::text() const {
  if (!is_text()) refuse("expected a string, not {}", kind_name());
  return *std::get<Text>(data_);
}

const Value::List& Value::list() const {
  if (!is_list()) refuse("expected a list, not {}", kind_name());
  return std::get<SharedList>(data_)->values;
}

bool Value::truth() const {
  if (is_list()) return !list().empty();
  if (is_text()) return !text().empty();
  if (is_symbol()) refuse("this condition must be a constant, but it depends on the data");
  return real() != 0;
}

std::size_t Value::full_length() const {
  if (is_text()) return text().size();
  return is_list() ? std::get<SharedList>(data_)->full_length : 0;
}

std::string Value::kind_name() const {
  if (is_integer()) return "an integer";
  if (is_real()) return "a float";
  if (is_text()) return "a string";
  return is_list() ? "a list" : "a value that depends on the data";
}

}  // namespace stenciltune::core
