#pragma once

#include <set>
#include <string>
#include <vector>

#include "config/field.hpp"
#include "expr/parser.hpp"
#include "space/space.hpp"

namespace stenciltune::core {

/// The values of `ProblemSize`. Empty where a file has none.
using Extents = std::vector<std::int64_t>;

/// A number or an expression in a `KernelSpecification`. A parameter's name stands for its value in
/// a configuration, but alone in `max`, `min`, `len` or `sum`, or indexed, for all its values.
class Formula {
 public:
  /// `index` is a further name that it may use, such as a generator's `i`.
  Formula(Field field, const std::vector<Parameter>& parameters, const std::string& index = {});

  const Field& field() const { return field_; }
  /// The same for every way to space or quote it.
  const std::string& canonical_text() const { return text_; }
  bool follows_size() const { return follows_size_; }
  /// The parameters with several values that it depends on.
  const std::set<std::string>& tuned_names() const { return tuned_names_; }
  /// Refuses it if it has any. `subject` is what must be the same for all candidates.
  void expect_untuned(const std::string& subject) const;

  static Environment environment_for(const Extents& extents);
  Value value_in(Environment& environment) const;
  Value value(const Extents& extents, const Configuration& configuration = {}) const;
  /// Drops a fraction, as Python's `int` does, and refuses a result below `least`.
  std::int64_t whole(std::int64_t least, const Extents& extents,
                     const Configuration& configuration = {}) const;

 private:
  void bind(Expression& expression, bool wants_list, const std::vector<Parameter>& parameters,
            const std::set<std::string>& free);

  Field field_;
  Expression expression_;
  std::string text_;
  bool follows_size_ = false;
  std::set<std::string> tuned_names_;
};

}  // namespace stenciltune::core
