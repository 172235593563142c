#include "check/finding.hpp"

#include "base/names.hpp"

namespace stenciltune::core {
namespace {

std::string driver_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

}  // namespace

std::string to_string(RowStatus status) {
  constexpr Names<RowStatus, 8> names{{{"same", RowStatus::same},
                                       {"faster", RowStatus::faster},
                                       {"slower", RowStatus::slower},
                                       {"wrong", RowStatus::wrong},
                                       {"missing", RowStatus::missing},
                                       {"too-noisy", RowStatus::too_noisy},
                                       {"needs-gpu", RowStatus::needs_gpu},
                                       {"new-spills", RowStatus::new_spills}}};
  return name_in(names, status);
}

std::vector<std::string> Finding::differences() const {
  if (!before || !now) return {};
  std::vector<std::string> found;
  const auto mention = [&](const char* what, const std::string& was, const std::string& is) {
    if (was != is) found.emplace_back(what);
  };
  const auto show = [&](const std::string& what, const auto& was, const auto& is) {
    if (was != is) found.push_back(fmt::format("{} {} -> {}", what, was, is));
  };
  const auto& was = before->record;
  const auto& is = now->record;
  const bool is_stencil = is.problem.validation == Validation::exact;
  mention(is_stencil ? "stencil" : "config", was.problem.content, is.problem.content);
  if (is_same_code(was.problem.code_version, is.problem.code_version)) {
    mention("reference, tolerances or fixed parameters", was.problem.code_version,
            is.problem.code_version);
  } else {
    found.emplace_back(is_stencil ? "templates" : "kernel source or launch");
  }
  show("NVRTC", was.nvrtc_version, is.nvrtc_version);
  show("driver", driver_text(was.driver_version), driver_text(is.driver_version));
  show("bytes", was.bytes.value_or(0), is.bytes.value_or(0));
  for (const auto& [parameter, value] : before->trial.configuration) {
    const auto fitted = now->trial.configuration.find(parameter);
    if (fitted != now->trial.configuration.end())
      show(parameter, to_string(value), to_string(fitted->second));
  }
  if (now->trial.code_hash.empty()) return found;  // It did not compile.
  mention("machine code", before->trial.code_hash, now->trial.code_hash);
  const auto& used = before->trial.resources;
  const auto& uses = now->trial.resources;
  show("registers", used.registers, uses.registers);
  show("spilled bytes", used.spill_bytes, uses.spill_bytes);
  show("shared bytes", used.shared_bytes, uses.shared_bytes);
  return found;
}

bool fails(RowStatus status, bool strict) {
  if (status == RowStatus::too_noisy || status == RowStatus::needs_gpu) return strict;
  return status != RowStatus::same && status != RowStatus::faster;
}

bool was_compared(const Finding& finding) {
  return finding.status != RowStatus::missing && finding.status != RowStatus::too_noisy;
}

}  // namespace stenciltune::core
