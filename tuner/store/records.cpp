#include "store/records.hpp"

#include <fmt/chrono.h>

#include <ctime>
#include <tuple>

#include "base/names.hpp"

namespace stenciltune::core {
namespace {

constexpr Names<Origin, 3> origin_names{{{"measured", Origin::measured},
                                         {"replayed", Origin::replayed},
                                         {"imported", Origin::imported}}};

}  // namespace

std::string to_string(Origin origin) { return name_in(origin_names, origin); }
Origin parse_origin(std::string_view name) { return parse_name(origin_names, name, "origin"); }

bool is_same_job(const JobRecord& a, const JobRecord& b) {
  const auto key = [](const JobRecord& r) {
    return std::tie(r.problem.content, r.problem.code_version, r.nvrtc_version, r.gpu, r.job.size,
                    r.job.steps, r.job.alignment, r.cache, r.origin);
  };
  return key(a) == key(b);
}

std::string current_time() {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
}

}  // namespace stenciltune::core
