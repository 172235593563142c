#include "t1/argument_data.hpp"

#include <cstring>
#include <limits>
#include <random>

#include "base/names.hpp"
#include "base/parallel.hpp"
#include "base/size.hpp"
#include "t1/paths.hpp"

namespace stenciltune::core {
namespace {

/// Of an array that is read or computed on the host.
constexpr std::int64_t max_host_bytes = std::int64_t{1} << 30;

/// CUDA hosts are little-endian.
void put(std::string& bytes, std::int64_t index, int width, std::uint64_t bits) {
  std::memcpy(&bytes[index * width], &bits, width);
}

}  // namespace

ArgumentData::ArgumentData(const Field& field, const ArgumentType& type,
                           const std::vector<Parameter>& parameters, const Path& folder,
                           std::uint64_t seed)
    : field_(field), type_(type), seed_(seed) {
  constexpr Names<Kind, 4> names{{{"constant", Kind::constant},
                                  {"random", Kind::random},
                                  {"generator", Kind::generator},
                                  {"binaryraw", Kind::file}}};
  if (const auto given = field.find("FillType")) {
    const auto name = lower_case(trim(given->text()));
    if (name == "script" || name == "binaryhdf")
      given->reject(quote(given->text()) + " is not supported; save the values, and use BinaryRaw");
    kind_ = given->within([&] { return parse_name(names, given->text(), "fill type"); });
  }
  if (const auto given = field.find("RandomSeed"))
    seed_ = given->integer(0, std::numeric_limits<std::int64_t>::max());
  if (kind_ == Kind::file) {
    const auto source = field.at("DataSource");
    file_bytes_ = std::make_shared<const std::string>(
        source.within([&] { return read_file(find_file(source.text(), folder), max_host_bytes); }));
    if (file_bytes_->empty() || file_bytes_->size() % type.bytes() != 0) {
      source.reject(fmt::format("its {} bytes are not one or more elements of {} bytes",
                                file_bytes_->size(), type.bytes()));
    }
  } else if (kind_ == Kind::generator) {
    formula_.emplace(field.at("DataSource"), parameters, "i");
    formula_->expect_untuned("a generator");
  } else if (const auto value = field.find("FillValue")) {
    formula_.emplace(*value, parameters);
  }
  fingerprint_ = fmt::format(
      "{} {} {} {}", name_in(names, kind_), kind_ == Kind::random ? seed_ : 0,
      formula_ ? formula_->canonical_text() : "", file_bytes_ ? content_hash(*file_bytes_) : "");
}

std::optional<std::int64_t> ArgumentData::elements_in_file() const {
  if (!file_bytes_) return std::nullopt;
  return std::ssize(*file_bytes_) / type_.bytes();
}

std::uint64_t ArgumentData::encoded(const Value& number) const {
  return (formula_ ? formula_->field() : field_).within([&] {
    return encode_number(type_.format, type_.is_bool ? Value(number.truth()) : number);
  });
}

/// Kernel Tuner ignores a random argument's `FillValue`, so its files may hold a 0 or a 1 there.
/// That must not make all the values equal.
double ArgumentData::random_limit(const Extents& extents,
                                  const Configuration& configuration) const {
  constexpr double integer_limit = 100;
  if (type_.is_bool) return 2;
  const auto given = formula_ ? formula_->value(extents, configuration) : Value(0.0);
  const double limit = field_.within([&] { return given.real(); });
  if (limit == 0) return type_.is_real() ? 1 : integer_limit;
  if (!type_.is_real()) encoded(limit < 0 ? limit : limit - 1);  // Refuses a limit past the type's.
  return type_.is_real() || limit < 0 ? limit : std::max(limit, 2.0);
}

Fill ArgumentData::fill(const Extents& extents) const {
  if (kind_ == Kind::random) return {Fill::Kind::random, seed_, random_limit(extents, {})};
  if (kind_ != Kind::constant) return {};
  const auto value = formula_ ? formula_->value(extents) : Value(false);
  return value.is_list() ? Fill{} : Fill{Fill::Kind::constant, encoded(value)};
}

std::string ArgumentData::constant(const Extents& extents,
                                   const Configuration& configuration) const {
  const auto value = formula_ ? formula_->value(extents, configuration) : Value(false);
  if (value.is_list() && std::ssize(value.list()) != type_.components) {
    field_.reject(fmt::format("its FillValue has {} numbers, and its Type has {}",
                              value.list().size(), type_.components));
  }
  std::string element(type_.bytes(), '\0');
  for (int i = 0; i < type_.components; ++i)
    put(element, i, type_.format.bytes, encoded(value.is_list() ? value.list()[i] : value));
  return element;
}

std::string ArgumentData::generated(std::int64_t numbers, const Extents& extents) const {
  constexpr std::int64_t chunk = 512;  // Each has one environment's allowance of work.
  std::string bytes(numbers * type_.format.bytes, '\0');
  parallel_for(divide_up(numbers, chunk), [&](std::size_t index) {
    auto environment = Formula::environment_for(extents);
    const auto first = static_cast<std::int64_t>(index) * chunk;
    for (auto i = first; i < std::min(numbers, first + chunk); ++i) {
      environment.define("i", i);
      put(bytes, i, type_.format.bytes, encoded(formula_->value_in(environment)));
    }
  });
  return bytes;
}

std::string ArgumentData::bytes(std::int64_t count, const Extents& extents,
                                const Configuration& configuration) const {
  if (count > max_host_bytes / type_.bytes())
    field_.reject("an array that is not Random or one Constant is limited to 1 GiB");
  if (kind_ == Kind::generator) return generated(count * type_.components, extents);
  if (kind_ == Kind::file) {
    if (elements_in_file() == count) return *file_bytes_;
    field_.reject(fmt::format("its DataSource holds {} elements, and {} are needed",
                              std::ssize(*file_bytes_) / type_.bytes(), count));
  }
  std::string bytes;
  if (kind_ == Kind::constant) {
    for (const auto element = constant(extents, configuration); count > 0; --count)
      bytes += element;
    return bytes;
  }
  bytes.resize(count * type_.bytes());
  std::mt19937_64 random(seed_);
  const double limit = random_limit(extents, configuration);
  for (std::int64_t i = 0; i < count * type_.components; ++i) {
    const double value = static_cast<double>(random() >> 11) * 0x1p-53 * limit;
    put(bytes, i, type_.format.bytes, encode_number(type_.format, value));
  }
  return bytes;
}

}  // namespace stenciltune::core
