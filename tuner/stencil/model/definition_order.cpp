#include "stencil/model/definition_order.hpp"

#include <algorithm>

#include "expr/builtins.hpp"
#include "expr/parser.hpp"
#include "stencil/model/graph.hpp"
#include "stencil/model/language.hpp"

namespace stenciltune::core {
namespace {

using Indices = std::vector<std::size_t>;

bool is_function(const std::string& name) {
  return std::ranges::count(builtin_names(), name) +
             std::ranges::count(StencilEnvironment::function_names(), name) >
         0;
}

/// Calls `use(name, is_called)`, for an expression or a JSON list of them.
void for_each_name(const Field& field, const std::function<void(const std::string&, bool)>& use) {
  for (const auto& item : field.is_list() ? field.items() : std::vector<Field>{})
    for_each_name(item, use);
  if (!field.is_text()) return;
  const auto expression = field.within([&] { return parse_expression(field.text()); });
  for (const auto& name : free_names(expression)) use(name, false);
  for (const auto& name : called_names(expression)) use(name, true);
}

/// What each one uses, the first last.
std::vector<Indices> uses_of(const std::vector<Definition>& listed) {
  std::map<std::string, std::size_t> index_of;
  for (std::size_t i = 0; i < listed.size(); ++i) index_of[listed[i].name] = i;
  std::vector<Indices> uses(listed.size());
  for (std::size_t user = 0; user < listed.size(); ++user) {
    const auto add = [&](const std::string& name, bool is_called) {
      const auto found = index_of.find(name);
      if (found == index_of.end()) return;
      // A Let hides no function. To the Lets up to it, a Let named `x` leaves the coordinate.
      const bool means_built_in =
          is_called ? is_function(name)
                    : (!listed[user].is_stage && found->second >= user &&
                       std::count(coordinate_names.begin(), coordinate_names.end(), name) > 0);
      if (listed[found->second].is_stage || !means_built_in) {
        uses[user].push_back(found->second);
      } else if (!is_called && found->second != user) {
        uses[found->second].push_back(user);  // So that it hides the coordinate only afterwards.
      }
    };
    listed[user].naming_it([&] { for_each_name(listed[user].field.at("Expression"), add); });
  }
  for (auto& used : uses) std::sort(used.rbegin(), used.rend());
  return uses;
}

[[noreturn]] void refuse_cycle(const std::vector<Definition>& listed, const Indices& path,
                               std::size_t again) {
  const auto& first = listed[again];
  std::string cycle;
  for (auto link = std::find(path.begin(), path.end(), again); link != path.end(); ++link)
    cycle += listed[*link].name + " -> ";
  first.field.reject(fmt::format("{}'{}' is defined in terms of itself, in the cycle {}{}",
                                 first.is_stage ? "the stage " : "", first.name, cycle,
                                 first.name));
}

}  // namespace

std::vector<Definition> in_order_of_use(const std::vector<Definition>& listed) {
  enum class State { waiting, on_path, placed };
  auto uses = uses_of(listed);
  std::vector<State> states(listed.size());
  std::vector<Definition> ordered;
  Indices path;  // Not the call stack, which a long chain would overflow.
  const auto visit = [&](std::size_t index) {
    if (states[index] == State::on_path) refuse_cycle(listed, path, index);
    if (states[index] == State::placed) return;
    states[index] = State::on_path;
    path.push_back(index);
  };
  for (std::size_t root = 0; root < listed.size(); ++root) {
    for (visit(root); !path.empty();) {
      if (auto& left = uses[path.back()]; !left.empty()) {
        const auto used = left.back();
        left.pop_back();
        visit(used);
      } else {
        states[path.back()] = State::placed;
        ordered.push_back(listed[path.back()]);
        path.pop_back();
      }
    }
  }
  return ordered;
}

}  // namespace stenciltune::core
