#include "t1/resizing.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "t1/identifiers.hpp"

namespace stenciltune::core {
namespace {

class Resizing {
 public:
  Resizing(const Specification& specification, const Size& size)
      : specification_(specification),
        size_(size),
        extents_(specification.problem_size.extents(specification.problem_size.own())),
        cells_(cell_count(specification.problem_size.own())) {
    const auto wanted = specification.problem_size.extents(size);
    for (std::size_t axis = 0; axis < extents_.size(); ++axis) {
      if (wanted[axis] != extents_[axis] && extents_[axis] > 1) outdated_.insert(extents_[axis]);
    }
    if (cells_ != cell_count(size) && cells_ > 1) outdated_.insert(cells_);
  }

  void check() const {
    const auto& section = specification_.section;
    if (extents_.empty())
      reject(section, "there is no ProblemSize; add one, and write the sizes in terms of it");
    if (!specification_.problem_size.tuned_names().empty())
      reject(section.at("ProblemSize"), "it depends on tuning parameters");
    if ((extents_.size() < 2 && size_.height > 1) || (extents_.size() < 3 && size_.depth > 1))
      reject(section.at("ProblemSize"), "it has fewer axes");

    bool has_following_array = false;
    bool is_told_size = std::any_of(problem_size_names.begin(), problem_size_names.end(),
                                    [&](const char* name) { return file().mentions(name); });
    for (const auto& argument : specification_.arguments) {
      const auto& value = argument.data.formula();
      const bool is_array = argument.memory == UserArgument::Memory::vector;
      if (is_array && argument.size && argument.size->follows_size()) {
        has_following_array = true;
      } else if (!is_array && value && value->follows_size()) {
        is_told_size = true;
      } else if (!is_fixed(argument.field)) {
        is_array ? check_array(argument) : check_scalar(argument);
      }
    }
    if (!has_following_array) reject(section, "no array's Size is written in terms of ProblemSize");
    if (!is_told_size && !is_fixed(section)) check_kernel();
  }

 private:
  const KernelFile& file() const { return specification_.kernel.file; }

  static bool is_fixed(const Field& field) {
    const auto fixed = field.find("Fixed");
    return fixed && fixed->literal().truth();
  }

  [[noreturn]] void reject(const Field& field, const std::string& cause) const {
    field.reject(fmt::format("cannot follow --size {}: {}", to_string(size_), cause));
  }

  [[noreturn]] void reject_literal(const Field& field, const char* key, std::int64_t number) const {
    reject(field, fmt::format("its {} is the literal {}; write that in terms of ProblemSize, or "
                              "add \"Fixed\": true if it is the same at every size",
                              key, number));
  }

  /// Whether a number is an extent that changes, give or take a halo.
  bool is_outdated(std::int64_t number) const {
    constexpr std::int64_t widest_halo = 32;
    return std::any_of(outdated_.begin(), outdated_.end(), [&](std::int64_t extent) {
      return std::abs(number - extent) <= std::min(widest_halo, extent / 32);
    });
  }

  /// A small table, such as a filter's weights, is taken to be the same at every size.
  void check_array(const UserArgument& array) const {
    const auto count = array.elements(extents_);
    const bool is_rows = std::any_of(outdated_.begin(), outdated_.end(),
                                     [&](std::int64_t extent) { return count % extent == 0; });
    if (is_rows || is_outdated(count) || count * array.type.components > cells_ / 4)
      reject_literal(array.field, "Size", count);
  }

  void check_scalar(const UserArgument& scalar) const {
    const auto& formula = scalar.data.formula();
    if (scalar.size || scalar.type.is_real() || !scalar.field.find("FillValue") || !formula ||
        !formula->tuned_names().empty())
      return;
    const auto value = formula->value(extents_);
    for (const auto& item : value.is_list() ? value.list() : Value::List{value}) {
      const auto number = static_cast<std::int64_t>(encode_number(scalar.type.format, item));
      if (is_outdated(number)) reject_literal(scalar.field, "FillValue", number);
    }
  }

  /// Of a kernel that is not told the size, and so may have it built in.
  void check_kernel() const {
    const auto check = [&](std::string_view text, const std::string& where) {
      const auto number = parse_integer(text.substr(0, text.find_first_of("uUlL")));
      if (!number || !outdated_.contains(*number)) return;
      reject(specification_.section,
             fmt::format("no scalar follows ProblemSize, and {} has the literal {}; use the macros "
                         "problem_size_x, _y and _z, or add \"Fixed\": true if that is no extent",
                         where, *number));
    };
    for (const auto word : words_in(file().code())) check(word, printable(file().file_name()));
    for (const auto& parameter : specification_.parameters) {
      if (parameter.values.size() == 1 && !lower_case(parameter.name).starts_with("block_size"))
        check(to_string(parameter.values[0]), "the parameter " + parameter.name);
    }
  }

  const Specification& specification_;
  Size size_;
  Extents extents_;  ///< The file's own, as are the cells.
  std::int64_t cells_;
  std::set<std::int64_t> outdated_;
};

}  // namespace

void check_resizable(const Specification& specification, const Size& size) {
  Resizing(specification, size).check();
}

}  // namespace stenciltune::core
