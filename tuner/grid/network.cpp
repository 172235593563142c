#include "grid/network.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace stenciltune::core {
namespace {

constexpr char no_error = 'y';

/// The first byte is an `ErrorKind` or `no_error`.
std::string outcome_of(const std::function<std::string()>& work) {
  const auto failure = [](ErrorKind kind, const char* message) {
    return static_cast<char>(kind) + std::string(message);
  };
  try {
    return no_error + work();
  } catch (const Error& error) {
    return failure(error.kind(), error.what());
  } catch (const std::bad_alloc&) {
    return failure(ErrorKind::failed, "out of memory");
  } catch (const std::exception& error) {
    return failure(ErrorKind::failed, error.what());
  }
}

}  // namespace

std::vector<std::string> gather_from(Network& network, const std::function<std::string()>& work) {
  auto outcomes = network.gather(outcome_of(work));
  for (std::size_t rank = 0; rank < outcomes.size(); ++rank) {
    const auto& own = outcomes[rank];
    if (own[0] == no_error) continue;
    const bool is_everywhere = std::ranges::count(outcomes, own) == std::ssize(outcomes);
    fail(static_cast<ErrorKind>(own[0]), "{}{}",
         is_everywhere ? "" : fmt::format("rank {}: ", rank), own.substr(1));
  }
  for (auto& own : outcomes) own.erase(0, 1);
  return outcomes;
}

void together(Network& network, const std::function<void()>& work) {
  gather_from(network, [&] { return work(), std::string(); });
}

void agree_on(Network& network, const std::function<std::string()>& work) {
  const auto texts = gather_from(network, work);
  for (std::size_t rank = 0; rank < texts.size(); ++rank) {
    if (texts[rank] != texts[0])
      refuse("the ranks disagree: rank 0 has {}, but rank {} has {}", texts[0], rank, texts[rank]);
  }
}

}  // namespace stenciltune::core
