// The trials of a solver on one problem.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "swarmlf/fitting/solver.hpp"
#include "swarmlf/swarm/master.hpp"

namespace swarmlf::detail {

/// Everything that a trial reads. Being one struct, it reaches a worker whole.
struct TrialInputs {
  std::string kind;
  Settings settings;  ///< before a position is applied
  Problem problem;
  Outcome start;  ///< without factors, every trial starts from the same random ones
};

template <class Archive>
void transfer(const Fields<Archive>& field, TrialInputs& inputs) {
  auto& [kind, settings, problem, start] = inputs;
  field("kind", kind);
  field("settings", settings);
  field("problem", problem);
  field("start", start);
}

class SolverStudy : public Study {
 public:
  explicit SolverStudy(TrialInputs inputs) : inputs_(std::move(inputs)) {}

  [[nodiscard]] Solver solver_at(const Settings& position) const {
    return solver_for(AnyOptions::named(inputs_.kind).with(inputs_.settings).with(position));
  }

  Stop solve(const Solver& solver, Training& training) const {
    if (!inputs_.start.snapshot.factors.empty()) {
      Outcome start = inputs_.start;
      start.error = worst_error;  // a trial is judged by its own end
      training.adopt(start);
    }
    return solver.train(training);
  }

  /// The trial, and what it found.
  [[nodiscard]] std::pair<Trial, Outcome> attempt(const Settings& position,
                                                  const Workers& workers) const {
    Log log;
    const Solver solver = solver_at(position);
    Training training = solver.prepare(inputs_.problem, workers, log);
    Trial trial;
    try {
      trial.stop = solve(solver, training);
    } catch (const Diverged&) {
      trial.stop = Stop::diverged;
    }
    if (trial.stop != Stop::diverged) {
      trial.error = inputs_.problem.transform.outward_size(training.best().error);
    }
    trial.steps = static_cast<int>(log.history().size());
    trial.seconds = log.seconds();
    return {trial, training.best()};
  }

  [[nodiscard]] Trial run(const Settings& position, const Workers& workers) const override {
    return attempt(position, workers).first;
  }

  void pack(const Sink& sink) const override {
    Writer writer(format, version);
    TrialInputs inputs = inputs_;
    transfer(Fields<Writer>{writer}, inputs);
    writer.write(sink);
  }

  [[nodiscard]] std::uint32_t fingerprint() const override {
    const Tiles& tiles = inputs_.problem.matrix.tiles;
    std::uint32_t sum = crc32(bytes_of(&inputs_.problem.transform, 1));
    sum = crc32(bytes_of(tiles.starts.data(), tiles.starts.size()), sum);
    return crc32(bytes_of(tiles.entries.data(), tiles.entries.size()), sum);
  }

 private:
  TrialInputs inputs_;
};

/// The study points into `bytes`, which `owner` keeps alive, and never writes to them.
inline std::shared_ptr<const Study> unpack_study(std::string_view bytes,
                                                 std::shared_ptr<const void> owner) {
  Reader reader(bytes, std::move(owner), Study::format, Study::version);
  require<FormatError>(reader.version() == Study::version,
                       "the master runs an older swarmlf than this worker");
  TrialInputs inputs;
  transfer(Fields<Reader>{reader}, inputs);
  return std::make_shared<SolverStudy>(std::move(inputs));
}

}  // namespace swarmlf::detail
