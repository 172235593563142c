#pragma once

#include <string>

#include "stencil/gradient/algebra.hpp"

namespace stenciltune::core {

/// A derivative that counts only where `is_live`. A branch that is not taken must add nothing, and
/// 0 times its own derivative could be NaN.
struct Derivative {
  NodeId value;
  NodeId is_live;
};

/// It is 0 where it is not live.
NodeId value_of(const Algebra& algebra, const Derivative& derivative);
Derivative sum_of(const Algebra& algebra, const Derivative& a, const Derivative& b);

/// Such as "floor()", for an operation whose value only jumps. Else it is empty.
std::string name_of_jump(const Node& node);

/// What the chain rule gives each operand of a real node that does not jump.
std::vector<Derivative> operand_derivatives(const Algebra& algebra, NodeId id,
                                            const Derivative& own);

}  // namespace stenciltune::core
