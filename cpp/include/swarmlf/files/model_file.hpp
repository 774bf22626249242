// Saving and loading models. docs/model-file.md describes the format.
#pragma once

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "swarmlf/files/archive.hpp"
#include "swarmlf/files/disk.hpp"
#include "swarmlf/model/model.hpp"

namespace swarmlf {

inline constexpr std::string_view model_format = "swarmlf-model";
inline constexpr int model_format_version = 1;

namespace detail {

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

/// A checksum can be forged, so everything that is used as an index is checked too.
inline void check_consistent(const Model& model) {
  const auto bounded = [](const Matrix& matrix) {
    return std::all_of(matrix.values.begin(), matrix.values.end(), [](float value) { return std::abs(value) < 1e16F; });
  };
  const Layout& layout = model.layout;
  Reader::check(layout.rank >= 1 && layout.rank <= max_rank && (layout.biases || !layout.gain), "layout");
  Reader::check(static_cast<std::size_t>(model.stop) < stop_names.size(), "stop");
  Reader::check(model.tuned.contains("reg"), "tuned");
  const Scale& scale = model.scale;
  Reader::check(scale.low <= scale.high && scale.unit > 0 &&
                    std::isfinite(scale.offset + scale.unit + scale.mean + scale.low + scale.high), "scale");
  for (const Side side : both_sides) {
    const ModelSide& own = model.sides[side];
    const ModelSide& partner = model.sides[other(side)];
    Reader::check(own.rows.width == layout.width() && own.rows.rows() == own.ids->size() + 1 && bounded(own.rows), name_of(side) + ".rows");
    Reader::check(own.prior_map.empty() ? own.ridges.empty() && partner.ridges.empty()
                                        : own.prior_map.width == layout.width() && own.prior_map.rows() == partner.votes.width &&
                                              partner.votes.rows() == partner.ids->size() && !own.ridges.empty() &&
                                              bounded(own.prior_map) && bounded(partner.votes),
                  name_of(side) + ".prior");
  }
  const Pattern& rated = model.rated;
  Reader::check(rated.empty() || (rated.starts.size() == model.sides.users.ids->size() + 1 &&
                                  std::is_sorted(rated.starts.begin(), rated.starts.end()) &&
                                  rated.starts[rated.starts.size() - 1] == rated.items.size() &&
                                  std::all_of(rated.items.begin(), rated.items.end(),
                                              [count = model.sides.items.count()](std::uint32_t item) { return item < count; })),
                "rated");
}

}  // namespace detail

inline void write_model(Model model, const Sink& sink, bool include_rated = true) {
  if (!include_rated) model.rated = {};
  Writer writer(model_format, model_format_version);
  detail::transfer(writer, model);
  writer.write(sink);
}

/// The model keeps `file` and points into it.
inline Model read_model(const Array<char>& file) {
  Reader reader({file.data(), file.size()}, file.owner(), model_format, model_format_version);
  Model model;
  detail::transfer(reader, model);
  detail::check_consistent(model);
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

}  // namespace swarmlf
