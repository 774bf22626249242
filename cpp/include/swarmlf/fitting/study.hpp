// All that a worker needs to run trials. It packs into one block of bytes, which other processes
// can map and use in place.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "swarmlf/fitting/any_options.hpp"
#include "swarmlf/model/model_file.hpp"
#include "swarmlf/swarm/search.hpp"

namespace swarmlf::detail {

struct Study {
  Problem problem;
  std::string kind;
  Settings settings;  ///< those of a trial, before its position is applied
  Snapshot start;     ///< without factors, every trial starts from the same random ones

  [[nodiscard]] AnyOptions options_at(const Settings& position) const {
    return AnyOptions::named(kind).with(settings).with(position);
  }

  Stop solve(const AnyOptions& options, Training& training) const {
    if (!start.factors.empty()) training.start_from(start);
    return options.train(training);
  }

  /// One fit. A diverging one scores worst. `keep`, if given, takes its factors if they are better.
  Trial run(const Settings& position, const Workers& workers,
            std::pair<Settings, Snapshot>* keep = nullptr) const {
    Log log;
    const AnyOptions options = options_at(position);
    Training training = options.prepare(problem, workers, log);
    Trial trial;
    try {
      trial.stop = solve(options, training);
    } catch (const Diverged&) {
      trial.stop = Stop::diverged;
    }
    if (trial.stop != Stop::diverged) trial.error = training.outward(training.best.error);
    if (keep != nullptr && std::isfinite(trial.error) && training.best.error < keep->second.error)
      *keep = {position, training.best};
    trial.steps = static_cast<int>(log.history.size());
    trial.seconds = log.seconds();
    return trial;
  }

  /// Of the entries and their split, and the same on every instruction set.
  [[nodiscard]] std::uint32_t fingerprint() const {
    const Tiles& tiles = problem.tiles;
    return crc32(bytes_of(tiles.entries.data(), tiles.entries.size()),
                 crc32(bytes_of(tiles.starts.data(), tiles.starts.size()),
                       crc32(bytes_of(&problem.scale, 1))));
  }

  void pack(const Sink& sink) const {
    Writer writer(format, version);
    Study(*this).transfer(writer);
    writer.write(sink);
  }

  /// The study points into `bytes`, and never writes to them.
  static Study unpack(std::string_view bytes, std::shared_ptr<const void> owner) {
    Reader reader(bytes, std::move(owner), format, version);
    Study study;
    study.transfer(reader);
    return study;
  }

 private:
  // Packed studies are never stored, but a worker may run another release than its master.
  static constexpr std::string_view format = "swarmlf-study";
  static constexpr int version = 1;

  template <class Archive>
  void transfer(Archive& archive) {
    archive.field("kind", kind);
    archive.field("settings", settings);
    archive.field("entries", problem.tiles.entries);
    archive.field("starts", problem.tiles.starts);
    archive.field("bands", problem.tiles.bands);
    archive.field("columns", problem.tiles.columns);
    archive.field("training_counts", problem.training_counts);
    archive.field("biases", problem.baseline.biases);
    archive.field("noise_ratios", problem.baseline.noise_ratios);
    archive.field("deviation", problem.baseline.deviation);
    archive.field("mean_absolute", problem.baseline.mean_absolute);
    archive.field("residual_scale", problem.residual_scale);
    archive.field("features", problem.features);
    archive.field("start.factors", start.factors);
    archive.field("start.noise", start.noise);
    archive.field("tuned", start.tuned);
    detail::transfer(archive, problem.scale);
    detail::transfer(archive, start.blend);
    for (const Side side : both_sides) {
      archive.field(name_of(side) + ".begin", problem.rows[side].begin);
      archive.field(name_of(side) + ".end", problem.rows[side].end);
      archive.field(name_of(side) + ".penalty", problem.baseline.penalty[side]);
      archive.field(name_of(side) + ".ridges", start.ridges[side]);
    }
  }
};

}  // namespace swarmlf::detail
