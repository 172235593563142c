#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace stenciltune::core {

/// A value that is not known until a kernel runs. Its `Environment` gives it meaning.
struct Symbol {
  int id;
};

/// What an expression evaluates to. Copies are cheap.
class Value {
 public:
  using List = std::vector<Value>;

  Value() = default;
  Value(bool value) : data_(value) {}
  Value(std::int64_t value) : data_(value) {}
  Value(double value) : data_(value) {}
  Value(Symbol value) : data_(value) {}
  Value(std::string text) : data_(std::make_shared<const std::string>(std::move(text))) {}
  Value(List items);

  bool is_bool() const { return std::holds_alternative<bool>(data_); }
  /// As in Python, a bool is an integer.
  bool is_integer() const { return std::holds_alternative<std::int64_t>(data_) || is_bool(); }
  bool is_real() const { return std::holds_alternative<double>(data_); }
  bool is_number() const { return is_integer() || is_real(); }
  bool is_symbol() const { return std::holds_alternative<Symbol>(data_); }
  bool is_text() const { return std::holds_alternative<Text>(data_); }
  bool is_list() const { return std::holds_alternative<SharedList>(data_); }

  /// Each refuses a value of another kind, except that `real` takes an integer.
  std::int64_t integer() const;
  double real() const;
  Symbol symbol() const;
  const std::string& text() const;
  const List& list() const;
  bool truth() const;

  /// The items of a list at every depth, or a string's characters: what handling it costs.
  std::size_t full_length() const;
  /// Such as "a list", for messages.
  std::string kind_name() const;

 private:
  struct Items;
  using Text = std::shared_ptr<const std::string>;
  using SharedList = std::shared_ptr<const Items>;

  std::variant<std::int64_t, bool, double, Symbol, Text, SharedList> data_;
};

}  // namespace stenciltune::core
