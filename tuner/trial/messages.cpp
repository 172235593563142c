#include "trial/messages.hpp"

#include <nlohmann/json.hpp>

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& to, const std::optional<T>& value) {
    if (value) to = *value;
  }
  static void from_json(const json& from, std::optional<T>& value) {
    if (!from.is_null()) value = from.get<T>();
  }
};

namespace stenciltune::core {

// clang-format off
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Source, text, kernel, options, file_name, synchronizes, headers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Resources, registers, spill_bytes, shared_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Binary, cubin, entry, log, resources)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gpu, name, architecture, multiprocessors, shared_bytes_per_block, l2_bytes, memory_bytes, clock_hz, driver_version)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelArgument::Address, position, buffer)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelArgument, bytes, addresses)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, grid, block, shared_bytes, arguments, kernel, starts_early)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rows, offset, length, pitch)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NumberFormat, kind, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fill, kind, bits, limit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tolerance, absolute, relative, is_summed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UserArray, format, start, expected, tolerance, symbol)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Buffer, name, type, bytes, role, rows, contents, expected, user, sample)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, status, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timing, time_ms, spread)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Executable, binaries, launches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimingPlan, cache, samples, sample_ms, best_ms, with_arithmetic)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompileRequest, source, architecture)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OpenRequest, device)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoadRequest, slot, label, buffers, reference)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UnloadRequest, slot)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ValidateRequest, slot, executable)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimeRequest, slot, executables, plan, copy_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, error, error_kind, verdict, binary, gpu, timings, arithmetic)
// clang-format on

namespace {

/// CBOR, because its strings can hold any bytes.
std::string to_bytes(const Json& json) {
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

template <std::size_t index = 0>
Request request_from(std::size_t wanted, const Json& body) {
  if constexpr (index + 1 < std::variant_size_v<Request>) {
    if (wanted != index) return request_from<index + 1>(wanted, body);
  }
  return body.get<std::variant_alternative_t<index, Request>>();
}

}  // namespace

std::string encode(const Request& request) {
  return to_bytes(Json::array(
      {request.index(), std::visit([](const auto& body) { return Json(body); }, request)}));
}

std::string encode(const Reply& reply) { return to_bytes(reply); }

Request decode_request(std::string_view bytes) {
  const auto json = Json::from_cbor(bytes);
  return request_from(json.at(0), json.at(1));
}

Reply decode_reply(std::string_view bytes) { return Json::from_cbor(bytes); }

}  // namespace stenciltune::core
