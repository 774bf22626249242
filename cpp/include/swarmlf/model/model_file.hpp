// Saving and loading models. docs/model-file.md describes the format.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "swarmlf/archive/archive.hpp"
#include "swarmlf/archive/disk.hpp"
#include "swarmlf/model/model.hpp"

namespace swarmlf::detail {

inline constexpr std::string_view model_format = "swarmlf-model";
inline constexpr int model_format_version = 1;

template <class Archive>
void transfer(Archive& archive, Scale& scale) {
  archive.field("scale.offset", scale.offset);
  archive.field("scale.unit", scale.unit);
  archive.field("scale.mean", scale.mean);
  archive.field("scale.low", scale.low);
  archive.field("scale.high", scale.high);
}

template <class Archive>
void transfer(Archive& archive, Blend& blend) {
  archive.field("blend.product", blend.product);
  archive.field("blend.shift", blend.shift);
  for (const Side side : both_sides) {
    archive.field("blend." + name_of(side) + "_bias", blend.bias[side]);
    archive.field("blend." + name_of(side) + "_factors", blend.factors[side]);
  }
}

template <class Archive>
void transfer(Archive& archive, Side side, LogCounts& logs) {
  archive.field(name_of(side) + ".prior.log_mean", logs.mean);
  archive.field(name_of(side) + ".prior.log_deviation", logs.deviation);
}

template <class Archive>
void transfer(Archive& archive, Model& model) {
  archive.field("kind", model.kind);
  archive.field("settings", model.settings);
  archive.field("tuned", model.tuned);
  archive.field("history", model.history);
  archive.field("stop", model.stop);
  archive.field("validation_error", model.validation_error);
  archive.field("tuned_entries", model.tuned_entries);
  archive.field("layout.rank", model.layout.rank);
  archive.field("layout.biases", model.layout.biases);
  archive.field("layout.gain", model.layout.gain);
  archive.field("loss.limit", model.loss.limit);
  archive.field("loss.slope", model.loss.slope);
  archive.field("noise", model.noise);
  archive.field("nonnegative", model.nonnegative);
  archive.field("rated.starts", model.rated.starts);
  archive.field("rated.items", model.rated.items);
  transfer(archive, model.scale);
  transfer(archive, model.blend);
  for (const Side side : both_sides) {
    ModelSide& own = model.sides[side];
    const std::string name = name_of(side);
    archive.field(name + ".ids", own.ids);
    archive.field(name + ".rows", own.rows);
    archive.field(name + ".penalty.reg", own.penalty.reg);
    archive.field(name + ".penalty.exponent", own.penalty.exponent);
    archive.field(name + ".penalty.pivot", own.penalty.pivot);
    archive.field(name + ".penalty.bias", own.penalty.bias);
    archive.field(name + ".prior.votes", own.votes);
    archive.field(name + ".prior.map", own.prior_map);
    archive.field(name + ".prior.ridges", own.ridges);
    transfer(archive, side, own.log_counts);
  }
}

/// Whether products of its rows stay finite.
inline bool is_bounded(const Matrix& matrix) {
  return std::all_of(matrix.values.begin(), matrix.values.end(),
                     [](float value) { return std::abs(value) < 1e16F; });
}

inline bool is_sound(const Scale& scale) {
  return scale.low <= scale.high && scale.unit > 0 &&
         std::isfinite(scale.offset + scale.unit + scale.mean + scale.low + scale.high);
}

inline bool is_sound(const Penalty& penalty) {
  return std::min({penalty.reg, penalty.exponent, penalty.bias}) >= 0 && penalty.exponent <= 1 &&
         penalty.pivot > 0 && std::isfinite(penalty.reg + penalty.pivot + penalty.bias);
}

inline bool has_sound_rows(const ModelSide& own, std::size_t width) {
  return own.rows.width == width && own.rows.rows() == own.ids->size() + 1 && is_bounded(own.rows);
}

inline bool has_sound_prior(const ModelSide& own, const ModelSide& partner) {
  if (own.prior_map.empty()) return own.ridges.empty() && partner.ridges.empty();
  return own.prior_map.width == own.rows.width && own.prior_map.rows() == partner.votes.width &&
         partner.votes.rows() == partner.ids->size() && !own.ridges.empty() &&
         is_bounded(own.prior_map) && is_bounded(partner.votes) && own.log_counts.deviation > 0 &&
         std::isfinite(own.log_counts.mean);
}

inline bool is_sound(const Pattern& rated, std::size_t users, std::size_t items) {
  return rated.starts.size() == users + 1 && rated.starts[users] == rated.items.size() &&
         std::is_sorted(rated.starts.begin(), rated.starts.end()) &&
         std::all_of(rated.items.begin(), rated.items.end(),
                     [items](std::uint32_t item) { return item < items; });
}

/// A checksum can be forged, so everything that is used as an index or a divisor is checked too.
inline void check_consistent(const Model& model) {
  const Layout& layout = model.layout;
  Reader::check(layout.rank >= 1 && layout.rank <= max_rank && (layout.biases || !layout.gain),
                "layout");
  Reader::check(static_cast<std::size_t>(model.stop) < stop_names.size(), "stop");
  Reader::check(model.tuned.contains("reg"), "tuned");
  Reader::check(is_sound(model.scale), "scale");
  Reader::check(model.loss.limit > 0 && model.loss.slope > 0 && std::isfinite(model.loss.slope),
                "loss");
  for (const Side side : both_sides) {
    const ModelSide& own = model.sides[side];
    Reader::check(has_sound_rows(own, layout.width()), name_of(side) + ".rows");
    Reader::check(is_sound(own.penalty), name_of(side) + ".penalty");
    Reader::check(has_sound_prior(own, model.sides[other(side)]), name_of(side) + ".prior");
  }
  Reader::check(model.rated.empty() ||
                    is_sound(model.rated, model.sides.users.count(), model.sides.items.count()),
                "rated");
}

inline void write_model(Model model, const Sink& sink, bool include_rated = true) {
  if (!include_rated) model.rated = {};
  Writer writer(model_format, model_format_version);
  transfer(writer, model);
  writer.write(sink);
}

/// The model keeps `file` and points into it.
inline Model read_model(const Array<char>& file) {
  Reader reader({file.data(), file.size()}, file.owner(), model_format, model_format_version);
  Model model;
  transfer(reader, model);
  check_consistent(model);
  return model;
}

inline void save(const Model& model, const std::filesystem::path& path, bool include_rated = true) {
  replace_file(path, [&](const Sink& sink) { write_model(model, sink, include_rated); });
}

inline Model load(const std::filesystem::path& path) {
  try {
    return read_model(read_tensor_file(path));
  } catch (const FormatError& error) {
    throw FormatError("cannot load " + path.string() + ": " + error.what());
  }
}

}  // namespace swarmlf::detail
