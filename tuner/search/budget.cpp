#include "search/budget.hpp"

#include <cmath>

#include "base/names.hpp"
#include "search/strategy.hpp"

namespace stenciltune::core {

Budget parse_budget(std::string_view text) {
  const auto lower = lower_case(trim(text));
  if (const auto count = parse_integer(lower); count && *count > 0) return {.candidates = *count};
  constexpr Names<double, 6> units{
      {{"ms", 1e-3}, {"s", 1}, {"sec", 1}, {"m", 60}, {"min", 60}, {"h", 3600}}};
  for (const auto& [unit, seconds] : units) {
    const auto number = lower.ends_with(unit)
                            ? parse_real(lower.substr(0, lower.size() - unit.size()))
                            : std::nullopt;
    if (number && *number > 0 && std::isfinite(*number)) return {.seconds = *number * seconds};
  }
  refuse("{} is not a budget; give a time such as 30s or 2m, or a number of candidates",
         quote(text));
}

Budget read_budget(const Config& config) {
  enum class Limit { duration, count, fraction };
  constexpr Names<Limit, 3> limits{{{"tuningduration", Limit::duration},
                                    {"configurationcount", Limit::count},
                                    {"configurationfraction", Limit::fraction}}};
  const auto entries = config.root().items_at("Budget");
  if (entries.empty()) return {.seconds = default_budget_seconds};
  Budget budget;
  for (const auto& entry : entries) {
    const auto type = entry.at("Type");
    const auto limit = type.within([&] { return parse_name(limits, type.text(), "budget type"); });
    const auto value = entry.at("BudgetValue");
    if (!(value.real() > 0)) value.reject("a budget must be above 0");
    if (limit == Limit::duration) budget.seconds = value.real();
    if (limit == Limit::count) budget.candidates = value.integer(1, std::int64_t{1} << 53);
    if (limit == Limit::fraction) budget.fraction = std::min(1.0, value.real());
  }
  return budget;
}

std::string read_strategy_name(const Config& config) {
  const auto search = config.root().find("Search");
  const auto name = search ? search->find("Name") : std::nullopt;
  if (!name) return "";
  name->within([&] { make_strategy(name->text(), {Space{}}); });  // Refuses an unknown one.
  return name->text();
}

}  // namespace stenciltune::core
