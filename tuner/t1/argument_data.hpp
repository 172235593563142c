#pragma once

#include <memory>
#include <optional>

#include "base/files.hpp"
#include "t1/argument_type.hpp"
#include "t1/formula.hpp"

namespace stenciltune::core {

/// The values of an argument or of a reference for one: `FillType` and the keys that go with it.
class ArgumentData {
 public:
  /// `seed` serves where there is no `RandomSeed`.
  ArgumentData(const Field& field, const ArgumentType& type,
               const std::vector<Parameter>& parameters, const Path& folder, std::uint64_t seed);

  /// Its `FillValue` or generator, if it has one.
  const std::optional<Formula>& formula() const { return formula_; }
  /// Empty unless it comes from a file.
  std::optional<std::int64_t> elements_in_file() const;
  /// Changes with the values, those in a file too.
  const std::string& fingerprint() const { return fingerprint_; }

  /// How the GPU can make these values. Its kind is `none` where it cannot.
  Fill fill(const Extents& extents) const;
  /// The bytes of `count` elements, made here.
  std::string bytes(std::int64_t count, const Extents& extents,
                    const Configuration& configuration = {}) const;

 private:
  enum class Kind { constant, random, generator, file };

  std::uint64_t encoded(const Value& number) const;
  double random_limit(const Extents& extents, const Configuration& configuration) const;
  /// One element, whose `FillValue` is one number or one for each component.
  std::string constant(const Extents& extents, const Configuration& configuration) const;
  std::string generated(std::int64_t numbers, const Extents& extents) const;

  Field field_;
  ArgumentType type_;
  std::uint64_t seed_;
  Kind kind_ = Kind::constant;
  std::optional<Formula> formula_;
  std::shared_ptr<const std::string> file_bytes_;
  std::string fingerprint_;
};

}  // namespace stenciltune::core
