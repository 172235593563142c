#pragma once

#include <array>
#include <string_view>

#include "problem/verdict.hpp"

namespace stenciltune::core {

/// What each format calls a failure.
struct FailureName {
  Status status;
  std::string_view t4;
  std::string_view kernel_tuner;
};

/// The first row that matches is the one that counts.
inline constexpr std::array<FailureName, 6> failure_names{{
    {Status::compile_failed, "compile", "CompilationFailedConfig"},
    {Status::launch_refused, "runtime", "RuntimeFailedConfig"},
    {Status::launch_refused, "constraints", "InvalidConfig"},
    {Status::faulted, "runtime", "RuntimeFailedConfig"},
    {Status::timed_out, "timeout", "RuntimeFailedConfig"},
    {Status::wrong, "correctness", "RuntimeFailedConfig"},
}};

}  // namespace stenciltune::core
