#pragma once

#include "problem/workload.hpp"
#include "t1/compiler_options.hpp"
#include "t1/formula.hpp"

namespace stenciltune::core {

/// A user's kernel: its source, the headers of theirs that it includes, and its compiler options.
class KernelFile {
 public:
  /// What `section` lacks of `KernelFile`, `CompilerOptions` and `OmitMacros` comes from
  /// `specification`.
  KernelFile(const Field& section, const Field& specification,
             const std::vector<Parameter>& parameters, const Path& folder);

  const std::string& kernel_name() const { return kernel_name_; }
  std::string file_name() const { return path_.filename().string(); }
  /// A hash of the source, the headers and the options.
  const std::string& version() const { return version_; }
  /// All three, without comments.
  const std::string& code() const { return code_; }
  bool mentions(const std::string& word) const { return words_.contains(word); }

  /// Whether `OmitMacros` or `Macros` keeps this name from being defined.
  bool omits_macro(const std::string& name) const {
    return omitted_macros_.contains(name) || (own_macros_ && !own_macros_->contains(name));
  }

  /// With Kernel Tuner's macros for this configuration and launch.
  Source source(const Configuration& configuration, const Launch& launch,
                const Extents& extents) const;

 private:
  /// Reads the user's header of this name, if there is one, and those that it names in turn.
  void follow(const std::string& name, const Path& from, std::string& all_text);
  void scan(const std::string& text, const Path& from, std::string& all_text);
  bool wants_macro(const std::string& name, const Extents& extents) const;

  std::string kernel_name_;
  Path path_;
  std::string text_;
  CompilerOptions options_;
  std::set<Path> headers_;
  std::string code_;
  std::set<std::string> words_;
  std::set<std::string> integer_variables_;
  std::set<std::string> omitted_macros_;
  std::optional<std::map<std::string, Formula>> own_macros_;  ///< In place of the usual ones.
  std::string version_;
};

/// Kernel Tuner makes such a parameter a `constexpr int`, and no macro.
inline bool is_unroll_factor(const std::string& name) {
  return name.find("loop_unroll_factor") != std::string::npos;
}

/// Macros for the values of `ProblemSize`.
inline constexpr std::array<const char*, 3> problem_size_names{"problem_size_x", "problem_size_y",
                                                               "problem_size_z"};

}  // namespace stenciltune::core
