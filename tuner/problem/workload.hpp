#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/element.hpp"
#include "cuda/source.hpp"
#include "problem/user_array.hpp"

namespace stenciltune::core {

/// One argument of a kernel, as bytes.
struct KernelArgument {
  /// The 8 bytes at `position` are an offset, to which the address of `buffer` is added.
  struct Address {
    std::uint32_t position;
    std::uint32_t buffer;
  };
  std::string bytes;
  std::vector<Address> addresses = {};
};

struct Launch {
  Dim3 grid;
  Dim3 block;
  std::uint32_t shared_bytes = 0;
  std::vector<KernelArgument> arguments = {};
  std::uint32_t kernel = 0;   ///< Which of its program's.
  bool starts_early = false;  ///< The kernel waits by itself for the launch before.
};

/// Kernels, and the launches of them that do one job.
struct Program {
  std::vector<Source> sources;
  std::vector<Launch> launches;
};

enum class Role {
  input,      ///< Must not change.
  output,     ///< Starts poisoned, unless it has `contents`.
  scratch,    ///< Not compared.
  unchecked,  ///< Nor are its guard bands.
};

/// Where an image lies in its buffer. No access may touch the bytes between its rows.
struct Rows {
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
  std::uint64_t pitch = 0;  ///< 0 if the whole buffer is in use.
};

struct Buffer {
  std::string name;
  ElementType type = ElementType::uint8;
  std::uint64_t bytes = 0;
  Role role = Role::input;
  Rows rows = {};
  /// Its bytes at the start. An input without them gets test values made on the GPU.
  std::string contents = {};
  /// An output's right bytes, where the workload has no reference program.
  std::string expected = {};
  /// Of a user's own kernel. `type` is then uint8.
  std::optional<UserArray> user = {};
  /// An input's bytes while kernels are timed. Without them it gets ordinary random values.
  std::string sample = {};
};

/// The data of one job, and how to know its right result.
struct Workload {
  std::string label;  ///< Such as "37x5", for messages.
  std::vector<Buffer> buffers;
  std::optional<Program> reference = {};
  /// The first that compiles takes the place of a reference that does not.
  std::vector<Program> spare_references = {};
  std::string reference_name = "the reference kernel";  ///< For messages.
};

}  // namespace stenciltune::core
