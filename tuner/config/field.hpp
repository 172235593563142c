#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/json.hpp"
#include "expr/environment.hpp"

namespace stenciltune::core {

/// A value in a JSON document, with its place, so that every error can name the file and the key.
/// The document must outlive it. A key whose value is null counts as absent.
class Field {
 public:
  Field(const Json& document, std::string origin) : json_(&document), origin_(std::move(origin)) {}

  const Json& json() const { return *json_; }
  /// Such as "blur.json: Stencil.Outputs[0]".
  std::string place() const;
  [[noreturn]] void reject(const std::string& cause) const;

  /// Runs `work`, and puts this place before any bad input that it reports.
  template <class Work>
  auto within(Work&& work) const {
    try {
      return work();
    } catch (const Error& error) {
      rethrow_here(error);
    }
  }

  bool is_object() const;
  bool is_list() const;
  bool is_text() const;

  Field at(const std::string& key) const;
  std::optional<Field> find(const std::string& key) const;
  /// Refuses other keys, with a suggestion.
  void allow_keys(const std::vector<std::string>& keys) const;
  std::vector<std::pair<std::string, Field>> members() const;
  /// The items of a list, or else this value alone.
  std::vector<Field> items() const;
  /// The items under `key`, or none.
  std::vector<Field> items_at(const std::string& key) const;

  const std::string& text() const;
  /// Numbers may stand in quotes, and a whole one may be written as 4.0.
  double real() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  /// A number, bool, string or nested list, as it stands.
  Value literal() const;
  /// A string is evaluated as an expression; anything else is a literal.
  Value evaluated(Environment& environment) const;

 private:
  Field child(const Json& json, const std::string& step) const;
  void expect_object() const;
  [[noreturn]] void rethrow_here(const Error& error) const;

  const Json* json_;
  std::string origin_;
  std::string path_;
};

}  // namespace stenciltune::core
