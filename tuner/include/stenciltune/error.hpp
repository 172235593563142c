#pragma once

#include <stdexcept>
#include <string>

namespace stenciltune {

enum class ErrorKind {
  bad_input,    ///< A config, image, argument or database that cannot be used.
  unavailable,  ///< No usable GPU, driver, NVRTC or host compiler.
  failed,       ///< The work ran and did not succeed.
  interrupted,  ///< The caller asked to stop.
};

/// What every part of stenciltune throws. The message names the place and the cause.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const noexcept { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace stenciltune
