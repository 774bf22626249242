// How some entries differ from those that a model was fitted to.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "swarmlf/data/wild_values.hpp"
#include "swarmlf/model/model.hpp"

namespace swarmlf::detail {

struct Overlap {
  std::size_t known = 0;   ///< the model's entries
  std::size_t shared = 0;  ///< those of them whose pairs are in the data
  std::size_t given = 0;   ///< the data's entries

  [[nodiscard]] std::size_t changed() const { return (known - shared) + (given - shared); }
};

/// For a model without who rated what, every entry with two known ids may be shared.
inline Overlap overlap_of(const Model& model, const Ratings& data, const Workers& workers) {
  const auto users = translate(*data.ids(Side::users).table, *model.sides.users.ids);
  const auto items = translate(*data.ids(Side::items).table, *model.sides.items.ids);
  const auto count_shared = [&](std::size_t begin, std::size_t end) {
    std::vector<std::uint32_t> last_rater(model.sides.items.count(), unknown_id);
    double shared = 0;
    for (std::size_t user = begin; user < end; ++user) {
      const std::uint32_t known = users[user];
      if (known == unknown_id) continue;
      if (model.rated) {
        for (const std::uint32_t item : model.rated->of(known)) last_rater[item] = known;
      }
      for (const std::uint32_t item : data.pattern().of(user)) {
        if (items[item] != unknown_id && (!model.rated || last_rater[items[item]] == known))
          ++shared;
      }
    }
    return shared;
  };
  const std::size_t known = model.rated ? model.rated->items.size() : model.tuned_entries;
  const std::size_t pieces = 16;
  const auto shared =
      static_cast<std::size_t>(workers.sum(users.size(), users.size() / pieces + 1, count_shared));
  return {.known = known, .shared = std::min(shared, known), .given = data.size()};
}

/// Whether the values are still of the kind that the model learned: they have its mean and spread,
/// and it predicts them as well as it would predict entries that it has not seen.
inline bool has_same_values(const Model& model, const Ratings& data, const TransformPlan& plan,
                            bool absolute, const Workers& workers) {
  constexpr std::size_t enough = 20000;
  const Transform& before = model.transform;
  const Transform now = fit_transform(data.values(), plan, workers);
  if (!now.is_near(before, constants::units_tolerance)) return false;

  double sum = 0;
  double count = 0;
  for (std::size_t at = 0; at < data.size(); at += data.size() / enough + 1) {
    const auto id = [&](Side side) {
      return data.ids(side).table->text(data.ids(side).indices[at]);
    };
    const double miss =
        model.predict(id(Side::users), id(Side::items)) - now.bounds.clamp(data.values()[at]);
    sum += absolute ? std::abs(miss) : miss * miss;
    count += 1;
  }
  const double error = absolute ? sum / count : std::sqrt(sum / count);
  return error <= constants::error_tolerance * before.outward_size(model.objective->noise);
}

}  // namespace swarmlf::detail
