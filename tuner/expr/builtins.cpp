#include "expr/builtins.hpp"

#include <cmath>

namespace stenciltune::core {
namespace {

Value range(std::span<const Value> arguments, Environment& environment) {
  const __int128 start = arguments.size() > 1 ? arguments[0].integer() : 0;
  const __int128 stop = arguments[arguments.size() > 1 ? 1 : 0].integer();
  const __int128 step = arguments.size() > 2 ? arguments[2].integer() : 1;
  if (step == 0) refuse("the step of a range cannot be 0");
  const auto count = std::max<__int128>(0, -floor_quotient(start - stop, step));
  check_list_length(static_cast<double>(count));
  environment.spend(static_cast<std::size_t>(count));
  Value::List items;
  for (__int128 i = 0; i < count; ++i)
    items.emplace_back(static_cast<std::int64_t>(start + i * step));
  return items;
}

Value reduce(Operator op, Value result, std::span<const Value> items, Environment& environment) {
  for (const auto& item : items) result = environment.apply(op, result, item);
  return result;
}

Value truncated(const Value& number) {
  if (!number.is_real()) return number.integer();
  if (!(std::fabs(number.real()) < 0x1p63)) refuse("this integer does not fit in 64 bits");
  return static_cast<std::int64_t>(number.real());
}

}  // namespace

void check_argument_count(const std::string& function, std::span<const Value> arguments,
                          std::size_t least, std::size_t most) {
  if (arguments.size() >= least && arguments.size() <= most) return;
  const auto wanted = least == most ? std::to_string(least) : fmt::format("{} to {}", least, most);
  refuse("{}() takes {} argument{}, not {}", function, wanted, most == 1 ? "" : "s",
         arguments.size());
}

std::span<const Value> list_or_arguments(const std::string& function,
                                         std::span<const Value> arguments) {
  const auto items = arguments.size() == 1 ? std::span(arguments[0].list()) : arguments;
  if (items.empty()) refuse("{}() needs at least one value", function);
  return items;
}

std::vector<std::string> builtin_names() {
  return {"range", "list", "len", "sum", "min", "max", "abs", "int", "float"};
}

std::optional<Value> call_builtin(const std::string& name, std::span<const Value> arguments,
                                  Environment& environment) {
  const auto only_argument = [&]() -> const Value& {
    check_argument_count(name, arguments, 1, 1);
    return arguments[0];
  };
  if (name == "range") {
    check_argument_count(name, arguments, 1, 3);
    return range(arguments, environment);
  }
  if (name == "sum") {
    check_argument_count(name, arguments, 1, 2);
    const auto start = arguments.size() > 1 ? arguments[1] : Value(std::int64_t{0});
    return reduce(Operator::add, start, arguments[0].list(), environment);
  }
  if (name == "min" || name == "max") {
    const auto items = list_or_arguments(name, arguments);
    return reduce(name == "min" ? Operator::minimum : Operator::maximum, items[0], items.subspan(1),
                  environment);
  }
  if (name == "list") {
    environment.spend(only_argument().list().size());
    return only_argument();
  }
  if (name == "len") return static_cast<std::int64_t>(only_argument().list().size());
  if (name == "abs") return environment.apply(Operator::absolute, only_argument());
  if (name == "float") return environment.apply(Operator::to_real, only_argument());
  if (name == "int") return truncated(only_argument());
  return std::nullopt;
}

}  // namespace stenciltune::core
