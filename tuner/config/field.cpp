#include "config/field.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/spelling.hpp"
#include "base/text.hpp"
#include "expr/evaluate.hpp"
#include "expr/lexer.hpp"

namespace stenciltune::core {
namespace {

Value to_value(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_float()) return json.get<double>();
  if (json.is_number_unsigned() &&
      json.get<std::uint64_t>() > std::numeric_limits<std::int64_t>::max()) {
    refuse("{} does not fit in a signed 64-bit integer", json.dump());
  }
  if (json.is_number()) return json.get<std::int64_t>();
  if (json.is_string()) return json.get<std::string>();
  if (!json.is_array()) refuse("expected a number or a list, not {}", json.type_name());
  check_list_length(static_cast<double>(json.size()));
  Value::List items;
  for (const auto& item : json) items.push_back(to_value(item));
  return items;
}

}  // namespace

std::string Field::place() const {
  return path_.empty() ? origin_ : origin_ + ": " + printable(path_);
}

void Field::reject(const std::string& cause) const { refuse("{}: {}", place(), cause); }

void Field::rethrow_here(const Error& error) const {
  if (error.kind() != ErrorKind::bad_input ||
      std::string_view(error.what()).starts_with(origin_ + ": ")) {
    throw error;
  }
  const bool has_column = dynamic_cast<const ExpressionError*>(&error) != nullptr;
  refuse("{}{} {}", place(), has_column ? ',' : ':', error.what());
}

bool Field::is_object() const { return json_->is_object(); }
bool Field::is_list() const { return json_->is_array(); }
bool Field::is_text() const { return json_->is_string(); }

Field Field::child(const Json& json, const std::string& step) const {
  Field field(json, origin_);
  field.path_ = path_.empty() || step.starts_with('[') ? path_ + step : path_ + "." + step;
  return field;
}

void Field::expect_object() const {
  if (!is_object()) reject(fmt::format("expected an object, not {}", json_->type_name()));
}

std::optional<Field> Field::find(const std::string& key) const {
  expect_object();
  const auto found = json_->find(key);
  if (found == json_->end() || found->is_null()) return std::nullopt;
  return child(*found, key);
}

Field Field::at(const std::string& key) const {
  auto field = find(key);
  if (field) return *field;
  for (const auto& member : json_->items()) {
    if (is_misspelling(member.key(), key))
      reject(
          fmt::format("the key '{}' is missing; is {} meant to be it?", key, quote(member.key())));
  }
  reject(fmt::format("the key '{}' is missing", key));
}

std::vector<std::pair<std::string, Field>> Field::members() const {
  expect_object();
  std::vector<std::pair<std::string, Field>> result;
  for (const auto& member : json_->items()) {
    result.emplace_back(member.key(), child(member.value(), member.key()));
  }
  return result;
}

void Field::allow_keys(const std::vector<std::string>& keys) const {
  for (const auto& [key, value] : members()) {
    if (std::find(keys.begin(), keys.end(), key) == keys.end()) {
      reject(fmt::format("unknown key {}{}", quote(key), suggest(key, keys)));
    }
  }
}

std::vector<Field> Field::items() const {
  if (!is_list()) return {*this};
  within([&] { check_list_length(static_cast<double>(json_->size())); });
  std::vector<Field> result;
  for (const auto& item : *json_) result.push_back(child(item, fmt::format("[{}]", result.size())));
  return result;
}

std::vector<Field> Field::items_at(const std::string& key) const {
  const auto field = find(key);
  return field ? field->items() : std::vector<Field>{};
}

const std::string& Field::text() const {
  if (!is_text()) reject(fmt::format("expected a string, not {}", json_->type_name()));
  return json_->get_ref<const std::string&>();
}

double Field::real() const {
  if (json_->is_number()) return json_->get<double>();
  const auto number = is_text() ? parse_real(text()) : std::nullopt;
  if (!number) reject("expected a number, not " + quote(to_text(*json_)));
  return *number;
}

std::int64_t Field::integer(std::int64_t least, std::int64_t most) const {
  const double number = real();
  if (number != std::floor(number) || number < static_cast<double>(least) ||
      number > static_cast<double>(most) || number >= 0x1p63) {
    reject(fmt::format("expected a whole number from {} to {}, not {}", least, most, number));
  }
  return json_->is_number_integer() ? json_->get<std::int64_t>()
                                    : static_cast<std::int64_t>(number);
}

Value Field::literal() const {
  return within([&] { return to_value(*json_); });
}

Value Field::evaluated(Environment& environment) const {
  if (!is_text()) return literal();
  return within([&] { return evaluate(text(), environment); });
}

}  // namespace stenciltune::core
