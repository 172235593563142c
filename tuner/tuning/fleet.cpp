#include "tuning/fleet.hpp"

#include <atomic>
#include <future>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"

namespace stenciltune::core {

Shard parse_shard(std::string_view text) {
  const auto parts = split(text, '/');
  const auto number = parts.size() == 2 ? parse_integer(parts[0]) : std::nullopt;
  const auto count = parts.size() == 2 ? parse_integer(parts[1]) : std::nullopt;
  if (!number || !count || *number < 1 || *number > *count)
    refuse("--shard takes I/N with I from 1 to N, such as 1/4, not {}", quote(text));
  return {static_cast<std::size_t>(*number), static_cast<std::size_t>(*count)};
}

void share_among_gpus(const std::vector<std::string>& models, std::size_t jobs,
                      const std::function<bool(std::size_t, std::size_t)>& work) {
  std::map<std::string, std::atomic<std::size_t>> next_jobs;
  std::vector<std::future<void>> threads;
  threads.reserve(models.size());
  for (const auto& model : models) {
    threads.push_back(
        std::async(std::launch::async, [&, gpu = threads.size(), &next = next_jobs[model]] {
          for (auto job = next++; job < jobs && work(gpu, job);) job = next++;
        }));
  }
  for (auto& thread : threads) thread.get();
}

}  // namespace stenciltune::core
