#include "base/json.hpp"

#include <nlohmann/json.hpp>
#include <set>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace stenciltune::core {
namespace {

/// A first pass, which refuses what the parser would accept at a cost or in silence.
class Inspector : public nlohmann::json_sax<Json> {
 public:
  explicit Inspector(const std::string& origin) : origin_(origin) {}

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& name) override {
    if (!keys_.back().insert(name).second) {
      refuse("{}: the key {} is given twice in one object", origin_, quote(name));
    }
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    constexpr std::size_t max_length = 300;
    const std::string_view message = error.what();
    refuse("{}: not valid JSON in UTF-8: {}", origin_,
           printable(message.substr(message.find(' ') + 1, max_length)));
  }

 private:
  bool enter() {
    keys_.emplace_back();
    if (keys_.size() > max_json_depth) {
      refuse("{}: nested deeper than the limit of {} levels", origin_, max_json_depth);
    }
    return true;
  }

  bool leave() {
    keys_.pop_back();
    return true;
  }

  const std::string& origin_;
  std::vector<std::set<std::string>> keys_;
};

}  // namespace

Json parse_json(std::string_view text, const std::string& origin) {
  constexpr bool ignore_comments = true;
  Inspector inspector(origin);
  Json::sax_parse(text, &inspector, Json::input_format_t::json, true, ignore_comments);
  return Json::parse(text, nullptr, true, ignore_comments);
}

std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace stenciltune::core
