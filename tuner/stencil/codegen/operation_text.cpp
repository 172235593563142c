#include "stencil/codegen/operation_text.hpp"

#include <bit>
#include <cmath>
#include <limits>

#include "base/error.hpp"

namespace stenciltune::core {

std::string integer_literal(std::int64_t value) {
  if (value == std::numeric_limits<std::int64_t>::min()) return "(-9223372036854775807LL - 1)";
  if (value == lowest(ElementType::int32)) return "(-2147483647 - 1)";
  const char* suffix =
      value < lowest(ElementType::int32) || value > highest(ElementType::int32) ? "LL" : "";
  return value < 0 ? fmt::format("({}{})", value, suffix) : fmt::format("{}{}", value, suffix);
}

std::string real_literal(double value, ElementType type) {
  const double rounded = rounded_to(type, value);
  if (std::isfinite(rounded)) return fmt::format("Real({:#.17g})", rounded);
  return fmt::format("Real(bits_as<double>({:#x}ULL))", std::bit_cast<std::uint64_t>(rounded));
}

std::string_view pattern_of(Op op, bool on_reals) {
  switch (op) {
    case Op::add: return "{0} + {1}";
    case Op::subtract: return "{0} - {1}";
    case Op::multiply: return on_reals ? "real_product({0}, {1})" : "{0} * {1}";
    case Op::divide: return "real_quotient({0}, {1})";
    case Op::floor_divide:
      return on_reals ? "real_floor_divide({0}, {1})" : "floor_divide({0}, {1})";
    case Op::modulo: return on_reals ? "real_modulo({0}, {1})" : "modulo({0}, {1})";
    case Op::shift_right: return "{0} >> {1}";
    case Op::scale: return "scale({0}, {1})";
    case Op::bit_and: return "{0} & {1}";
    case Op::bit_or: return "{0} | {1}";
    case Op::bit_xor: return "{0} ^ {1}";
    case Op::less: return "{0} < {1}";
    case Op::less_equal: return "{0} <= {1}";
    case Op::equal: return "{0} == {1}";
    case Op::not_equal: return "{0} != {1}";
    case Op::minimum: return "minimum({0}, {1})";
    case Op::maximum: return "maximum({0}, {1})";
    case Op::negate: return "-{0}";
    case Op::absolute: return "real_abs({0})";
    case Op::to_real: return "Real({0})";
    case Op::select: return "{0} != 0 ? {1} : {2}";
    case Op::fma: return "real_fma({0}, {1}, {2})";
    case Op::sqrt: return "real_sqrt({0})";
    case Op::exp: return "real_exp({0})";
    case Op::log: return "real_log({0})";
    case Op::floor: return "real_floor({0})";
    case Op::round: return "real_round({0})";
    case Op::sin: return "real_sin({0})";
    case Op::cos: return "real_cos({0})";
    case Op::tanh: return "real_tanh({0})";
    case Op::atan2: return "real_atan2({0}, {1})";
    case Op::trunc: return "real_trunc({0})";
    case Op::to_integer: return "round_to_int32({0})";
    default: fail(ErrorKind::failed, "operation {} was not lowered", static_cast<int>(op));
  }
}

std::string applied(std::string_view pattern, std::vector<std::string> operands) {
  operands.resize(3);
  return fmt::format(fmt::runtime(pattern), operands[0], operands[1], operands[2]);
}

std::string type_text(ElementType type) {
  if (type == ElementType::boolean) return "Type::boolean";
  if (type == ElementType::float32) return "Type::float32";
  return type == ElementType::float64 ? "Type::float64" : "Type::" + to_string(type);
}

std::string saturated(std::string value, const Node& node, ElementType type) {
  if (is_real(type)) return value;
  if (node.is_real && type == ElementType::uint32) return fmt::format("round_to_uint32({})", value);
  if (node.is_real) value = fmt::format("round_to_int32({})", value);
  const auto range =
      node.is_real ? Range{lowest(ElementType::int32), highest(ElementType::int32)} : node.range;
  const auto* width = node.is_real || fits_32(node) ? "int32" : "int64";
  if (range.low < lowest(type))
    value = fmt::format("maximum<{}>({}, {})", width, value, integer_literal(lowest(type)));
  if (range.high > highest(type))
    value = fmt::format("minimum<{}>({}, {})", width, value, highest(type));
  return value;
}

}  // namespace stenciltune::core
