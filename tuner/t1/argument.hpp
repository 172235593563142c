#pragma once

#include "problem/workload.hpp"
#include "t1/argument_data.hpp"

namespace stenciltune::core {

/// One of a `KernelSpecification`'s `Arguments`.
struct UserArgument {
  enum class Memory {
    scalar,
    vector,
    local,   ///< Dynamic shared memory, which is not passed.
    symbol,  ///< A `__constant__` variable, which is not passed.
  };

  Field field;
  std::string name;
  ArgumentType type;
  Memory memory;
  ArgumentData data;
  std::optional<Formula> size = {};
  /// Whether it is copied to the `__constant__` variable of its name.
  bool is_constant = false;
  /// What the file says of its use. Empty where it says nothing.
  std::optional<Role> role = {};

  bool has_buffer() const { return memory == Memory::vector || is_constant; }
  std::int64_t elements(const Extents& extents, const Configuration& configuration = {}) const;
  /// Its buffer, with its values at the start.
  Buffer buffer(const Extents& extents) const;
};

/// `folder` is the config's.
std::vector<UserArgument> read_arguments(const Field& specification,
                                         const std::vector<Parameter>& parameters,
                                         const Path& folder);

/// Adds to a launch the arguments that are passed to the kernel.
void pass_arguments(const std::vector<UserArgument>& arguments, const Extents& extents,
                    const Configuration& configuration, Launch& launch);

}  // namespace stenciltune::core
