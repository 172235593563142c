#pragma once

#include <deque>
#include <map>

#include "recording/recording.hpp"

namespace stenciltune::core {

/// Answers each candidate with its recorded trial, in the order of submission.
class ReplayRunner : public Runner {
 public:
  /// `capacity` candidates are under way at once, as they are on a GPU while others compile.
  explicit ReplayRunner(const Recording& recording, std::size_t capacity = 1)
      : capacity_(capacity) {
    for (const auto& trial : recording.trials) trials_.emplace(trial.configuration, &trial);
  }

  std::size_t capacity() const override { return capacity_; }
  void submit(const Configuration& configuration) override {
    submitted_.push_back(trials_.at(configuration));
  }
  std::optional<Trial> next(const Deadline& /*deadline*/) override {
    if (submitted_.empty()) return std::nullopt;
    const auto* trial = submitted_.front();
    submitted_.pop_front();
    return *trial;
  }

 private:
  std::size_t capacity_;
  std::map<Configuration, const Trial*> trials_;
  std::deque<const Trial*> submitted_;
};

}  // namespace stenciltune::core
