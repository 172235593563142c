#include "explain/figures.hpp"

#include <cmath>

#include "base/text.hpp"
#include "stencil/stencil_problem.hpp"

namespace stenciltune::core {
namespace {

using Unit = Figure::Unit;
using Number = std::optional<double>;

/// `get(*source)`, if there is a source and that is a number.
template <class Source, class Get>
Number from(const std::optional<Source>& source, const Get& get) {
  const auto number = source ? Number(std::invoke(get, *source)) : std::nullopt;
  return number && !std::isnan(*number) ? number : std::nullopt;
}

/// Of one pass.
Number input_bytes(const Subject& subject) {
  if (subject.stencil() == nullptr) return std::nullopt;
  const auto& stencil = subject.stencil()->stencil();
  double bytes = 0;
  for (const auto& input : stencil.inputs)
    bytes += static_cast<double>(input.stored_bytes(subject.job.size, 1));
  return bytes;
}

/// Each as it was computed, and then as it was counted.
std::vector<Figure> traffic_figures(const Subject& subject, const Evidence& evidence) {
  std::optional<Traffic> counted;
  if (evidence.counters) counted = evidence.counters->traffic;
  std::vector<Figure> figures;
  const auto add = [&](const char* key, const char* label, Unit unit,
                       const std::function<Number(const Traffic&)>& get) {
    figures.push_back({key, label, unit, Basis::computed, from(evidence.traced, get)});
    figures.push_back({key, label, unit, Basis::counted, from(counted, get)});
  };
  add("load_sectors_per_request", "sectors a load request", Unit::ratio,
      [](const Traffic& t) { return t.loads.sectors_a_request(); });
  add("load_used_share", "loaded bytes used", Unit::share,
      [](const Traffic& t) { return t.loads.used_share(); });
  add("store_sectors_per_request", "sectors a store request", Unit::ratio,
      [](const Traffic& t) { return t.stores.sectors_a_request(); });
  add("store_used_share", "stored bytes used", Unit::share,
      [](const Traffic& t) { return t.stores.used_share(); });
  add("l1_to_l2_bytes", "L1-to-L2 writes", Unit::bytes, &Traffic::l1_to_l2_bytes);
  add("l2_to_l1_bytes", "L2-to-L1 reads", Unit::bytes, &Traffic::l2_to_l1_bytes);
  add("load_requests", "load requests", Unit::count,
      [](const Traffic& t) { return t.loads.requests; });
  add("store_requests", "store requests", Unit::count,
      [](const Traffic& t) { return t.stores.requests; });
  add("loads_per_input_byte", "reuse: loads an input byte", Unit::ratio, [&](const Traffic& t) {
    return from(input_bytes(subject),
                [&](double bytes) { return t.loads.used_bytes / bytes / evidence.passes; });
  });
  add("l1_hit_share", "reuse: loads that hit L1", Unit::share, &Traffic::l1_hit_share);
  add("shared_passes", "shared memory passes", Unit::count, &Traffic::shared_passes);
  add("bank_conflicts", "bank conflicts", Unit::count, &Traffic::bank_conflicts);
  return figures;
}

/// Three significant digits, and a prefix for each thousand.
std::string with_prefix(double value, std::string_view unit) {
  constexpr std::array prefixes{"", "k", "M", "G", "T", "P"};
  std::size_t prefix = 0;
  for (; value >= 999.5 && prefix + 1 < prefixes.size(); ++prefix) value /= 1000;
  const int decimals = prefix == 0 || value >= 99.95 ? 0 : (value >= 9.995 ? 1 : 2);
  const char* gap = prefix > 0 || !unit.empty() ? " " : "";
  return fmt::format("{:.{}f}{}{}{}", value, decimals, gap, prefixes[prefix], unit);
}

}  // namespace

std::string format_bytes(double bytes) { return with_prefix(bytes, "B"); }

std::string Figure::text() const {
  if (!value) return "-";
  switch (unit) {
    case Unit::count: return with_prefix(*value, "");
    case Unit::ratio: return fmt::format("{:.2f}", *value);
    case Unit::share: return fmt::format("{:.0f}%", 100 * *value);
    case Unit::bytes: return format_bytes(*value);
    default: return format_time(*value);
  }
}

std::vector<Figure> figures_of(const Subject& subject, const Evidence& evidence) {
  using enum Basis;
  const auto& resources = evidence.resources;
  const auto& counters = evidence.counters;
  const auto floor_ms = evidence.baseline.floor_ms;
  const auto over_floor = from(evidence.time_ms, [&](double time) {
    return from(floor_ms, [&](double floor) { return time / floor; });
  });
  const auto cell_rate = from(evidence.time_ms, [&](double time) {
    const auto cells = static_cast<double>(cell_count(subject.job.size)) * subject.job.steps;
    return subject.job.steps > 1 ? Number(cells / time / 1e6) : std::nullopt;
  });
  auto figures = traffic_figures(subject, evidence);
  figures.insert(
      figures.end(),
      {{"registers", "registers", Unit::count, computed, from(resources, &Resources::registers)},
       {"spill_bytes", "spills", Unit::bytes, computed, from(resources, &Resources::spill_bytes)},
       {"shared_bytes", "shared memory", Unit::bytes, computed,
        from(resources, &Resources::shared_bytes)},
       {"occupancy", "occupancy", Unit::share, computed,
        from(evidence.occupancy, &Occupancy::share)},
       {"occupancy", "occupancy", Unit::share, counted, from(counters, &Counters::occupancy)},
       {"dram_bytes", "DRAM traffic", Unit::bytes, counted, from(counters, &Counters::dram_bytes)},
       {"dram_busy", "DRAM busy", Unit::share, counted, from(counters, &Counters::dram_busy)},
       {"l2_busy", "L2 busy", Unit::share, counted, from(counters, &Counters::l2_busy)},
       {"l1_busy", "L1 busy", Unit::share, counted, from(counters, &Counters::l1_busy)},
       {"issue_busy", "issue slots busy", Unit::share, counted,
        from(counters, &Counters::issue_busy)},
       {"time_ms", "time", Unit::milliseconds, measured, evidence.time_ms},
       {"floor_ms", "floor", Unit::milliseconds, measured, floor_ms},
       {"time_over_floor", "time over the floor", Unit::ratio, measured, over_floor},
       {"gigacells_per_second", "Gcells/s, over all steps", Unit::ratio, measured, cell_rate}});
  return figures;
}

}  // namespace stenciltune::core
