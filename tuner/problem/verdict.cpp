#include "problem/verdict.hpp"

#include <cmath>

#include "base/names.hpp"

namespace stenciltune::core {
namespace {

constexpr Names<Status, 6> status_names{{
    {"correct", Status::correct},
    {"wrong", Status::wrong},
    {"compile-failed", Status::compile_failed},
    {"launch-refused", Status::launch_refused},
    {"faulted", Status::faulted},
    {"timed-out", Status::timed_out},
}};

}  // namespace

std::string to_string(Status status) { return name_in(status_names, status); }
Status parse_status(std::string_view name) { return parse_name(status_names, name, "status"); }

Verdict wrong_values(const Workload& workload, const Buffer& buffer, std::int64_t offset,
                     std::uint64_t count, double got, double expected) {
  const auto wrong = [&](const std::string& what) {
    return Verdict{Status::wrong, fmt::format("at {}: {}", workload.label, what)};
  };
  const auto& rows = buffer.rows;
  const auto in_image = static_cast<std::uint64_t>(offset) - rows.offset;
  if (offset < static_cast<std::int64_t>(rows.offset) ||
      offset >= static_cast<std::int64_t>(buffer.bytes) ||
      (rows.pitch != 0 && in_image % rows.pitch >= rows.length)) {
    return wrong(fmt::format("it wrote outside {}", quote(buffer.name)));
  }
  if (buffer.role == Role::input)
    return wrong(fmt::format("it wrote into its input {}", quote(buffer.name)));
  const auto size = size_of(buffer.type);
  const auto place = rows.pitch == 0 ? fmt::format("element {}", in_image / size)
                                     : fmt::format("row {}, element {}", in_image / rows.pitch,
                                                   in_image % rows.pitch / size);
  return wrong(fmt::format("{} has {} wrong value{}; {} is {}, not {}", quote(buffer.name), count,
                           count == 1 ? "" : "s", place, got, expected));
}

Verdict compare_on_host(const Workload& workload, const Buffer& buffer, std::string_view got) {
  if (buffer.role == Role::scratch) return {};
  const std::string_view expected = buffer.role == Role::input ? buffer.contents : buffer.expected;
  const std::size_t size = size_of(buffer.type);
  const auto value = [&](std::string_view bytes, std::size_t at) {
    return load_element(buffer.type, &bytes[at]);
  };
  std::uint64_t count = 0;
  std::size_t first = 0;
  for (std::size_t at = 0; at < expected.size(); at += size) {
    if (got.substr(at, size) == expected.substr(at, size)) continue;
    if (std::isnan(value(got, at)) && std::isnan(value(expected, at))) continue;
    if (count++ == 0) first = at;
  }
  if (count == 0) return {};
  return wrong_values(workload, buffer, static_cast<std::int64_t>(first), count, value(got, first),
                      value(expected, first));
}

Verdict compile_failure(std::string_view log) {
  constexpr std::size_t max_length = 400;
  const auto lines = split(trim(log), '\n');
  std::string_view reason = lines[0];
  for (const auto& line : lines) {
    if (lower_case(line).find("error") == std::string::npos) continue;
    reason = line;
    break;
  }
  return {Status::compile_failed, printable(trim(reason).substr(0, max_length))};
}

}  // namespace stenciltune::core
