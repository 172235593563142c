#pragma once

#include <string>
#include <vector>

#include "stencil/model/stencil.hpp"

namespace stenciltune::core {

std::string integer_literal(std::int64_t value);
std::string real_literal(double value, ElementType type);
/// Such as "Type::uint8".
std::string type_text(ElementType type);

/// The operation as a format of its operands.
std::string_view pattern_of(Op op, bool on_reals);
std::string applied(std::string_view pattern, std::vector<std::string> operands);

/// `value`, which is that of `node`, within the range of an integer type.
std::string saturated(std::string value, const Node& node, ElementType type);

}  // namespace stenciltune::core
