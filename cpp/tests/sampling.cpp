// The sampler and its parts.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "harness.hpp"
#include "support.hpp"
#include "swarmlf/fitting/gibbs.hpp"

namespace testing {
namespace {

using namespace swarmlf::detail;

Tiles one_tile(std::span<const Entry> entries, std::size_t held_out) {
  Tiles tiles;
  tiles.entries = Array<Entry>::copy_of(entries);
  tiles.starts = Array<std::uint64_t>::copy_of({{0, entries.size() - held_out, entries.size()}});
  tiles.bands = tiles.columns = 1;
  return tiles;
}

Matrix normal_rows(std::size_t count, std::size_t used_lanes, Random& random) {
  Matrix rows = Matrix::zeros(count, lanes);
  for (std::size_t row = 0; row < count; ++row) draw_normals(random, {rows.row(row), used_lanes});
  return rows;
}

void draws_follow_their_distributions() {
  constexpr int count = 100000;
  Random random(0, Stream::draws);
  std::vector<double> normals(count);
  std::vector<double> gammas(count);
  std::ranges::generate(normals, [&] { return draw_normal(random); });
  std::ranges::generate(gammas, [&] { return draw_gamma(random, 2, 3); });
  const auto expect_share = [](const std::vector<double>& draws, double limit, double share) {
    const auto below = std::ranges::count_if(draws, [&](double draw) { return draw < limit; });
    const double deviation = std::sqrt(count * share * (1 - share));
    expect(std::abs(static_cast<double>(below) - count * share) < 4 * deviation, "a share is off");
  };
  for (const double x : {-3.7, -2.0, -0.3, 0.0, 1.0, 3.0}) {
    expect_share(normals, x, std::erfc(-x / std::sqrt(2)) / 2);
  }
  for (const double x : {0.05, 0.3, 1.0, 3.0})
    expect_share(gammas, x, 1 - std::exp(-3 * x) * (1 + 3 * x));
}

void row_lists_hold_each_rows_entries_in_order() {
  constexpr std::size_t users = 7;
  constexpr std::size_t rows = 13;  // the last has no entries
  std::vector<Entry> entries(20000);
  Random random(0, Stream::sketch);
  for (Entry& entry : entries) {
    entry = {.user = static_cast<std::uint32_t>(random.below(users)),
             .item = static_cast<std::uint32_t>(users + random.below(rows - users - 1)),
             .value = static_cast<float>(random.uniform())};
  }
  const Tiles tiles = one_tile(entries, 500);
  const RowLists lists(tiles, rows, 2);
  for (const Part part : {Part::training, Part::validation, Part::all}) {
    for (std::size_t row = 0; row < rows; ++row) {
      std::vector<std::uint32_t> partners;
      std::vector<float> values;
      for (const Entry& entry : tiles.of(part)) {
        if (entry.user != row && entry.item != row) continue;
        partners.push_back(entry.user == row ? entry.item : entry.user);
        values.push_back(entry.value);
      }
      expect(std::ranges::equal(lists.of(row, part).partners, partners), "the partners differ");
      expect(std::ranges::equal(lists.of(row, part).values, values), "the values differ");
    }
  }
}

/// Sweeps in which only the biases move, each with the prior N(0, spread²), at a known noise.
struct BiasChain {
  static constexpr PerSide<RowRange> ranges{.users = {0, 3}, .items = {3, 5}};
  static constexpr double spread = 0.8;
  static constexpr double noise_variance = 0.3;

  explicit BiasChain(std::span<const Entry> entries) : lists(one_tile(entries, 0), 5, 1) {
    for (std::size_t row = 0; row < 5; ++row) rows.row(row)[row < 3 ? 1 : 0] = 1;
  }

  void draw(Side side) {
    const std::size_t bias = Layout::bias_lane(side);
    SmallMatrix colour = SmallMatrix::identity(lanes);
    SmallMatrix whiten = colour;
    SmallMatrix map(lanes, lanes);
    colour(bias, bias) = spread;
    whiten(bias, bias) = 1 / spread;
    map(0, Layout::unit_lane(side)) = 1;
    std::vector<float> penalty(lanes, held_lane);
    penalty[bias] = 1;
    Matrix partners = Matrix::unset(5, lanes);
    multiply_rows(rows.row(0), 5, colour.to_floats(), partners.row(0));
    const Matrix ones{Array<float>(5 * lanes, 1.0F)};
    const DrawRows draw_rows{.lists = lists,
                             .part = Part::all,
                             .side = side,
                             .first_row = ranges[side].begin,
                             .features = ones,
                             .white_partners = partners,
                             .penalty = penalty,
                             .map = map.to_floats(),
                             .colour = colour.to_floats(),
                             .whiten = whiten.to_floats(),
                             .overrelaxation = constants::overrelaxation,
                             .seed = random.next()};
    draw_rows(ranges[side], rows, noise, block);
  }

  RowLists lists;
  Matrix rows = Matrix::zeros(5, lanes);
  NoiseLevels noise{5, noise_variance, 0};
  Block block = Block::empty(5, lanes);
  Random random{0, Stream::draws};
};

void sweeps_match_a_posterior_in_closed_form() {
  constexpr int sweeps = 3000;
  const std::array<Entry, 5> entries{
      {{0, 3, 1.5F}, {0, 4, 0.2F}, {1, 3, 2}, {2, 3, -1}, {2, 4, -2}}};
  SmallMatrix precision(5, 5);
  SmallMatrix pull(5, 1);
  for (std::size_t row = 0; row < 5; ++row) precision(row, row) = std::pow(BiasChain::spread, -2);
  for (const Entry& entry : entries) {
    for (const std::uint32_t row : {entry.user, entry.item}) {
      pull(row, 0) += entry.value / BiasChain::noise_variance;
      precision(row, entry.user) += 1 / BiasChain::noise_variance;
      precision(row, entry.item) += 1 / BiasChain::noise_variance;
    }
  }
  const SmallMatrix covariance = Cholesky(precision).solve(SmallMatrix::identity(5));
  const SmallMatrix mean = covariance * pull;

  BiasChain chain(entries);
  const auto bias = [](const Matrix& rows, std::size_t row) {
    return rows.row(row)[row < 3 ? 0 : 1];
  };
  SmallMatrix departures(sweeps, 5);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (const Side side : both_sides) chain.draw(side);
    for (std::size_t row = 0; row < 5; ++row)
      departures(sweep, row) = bias(chain.rows, row) - mean(row, 0);
  }
  const SmallMatrix scatter = departures.transposed() * departures;
  for (std::size_t row = 0; row < 5; ++row) {
    expect(std::abs(bias(chain.block.rows, row) / sweeps - mean(row, 0)) < 0.02, "a mean is off");
    for (std::size_t k = 0; k < 5; ++k) {
      const double size = std::sqrt(covariance(row, row) * covariance(k, k));
      expect(std::abs(scatter(row, k) / sweeps - covariance(row, k)) < 0.12 * size,
             "a covariance is off");
    }
  }
}

/// With only the constant feature and a ridge of 1, the posterior is normal-inverse-Wishart.
void the_prior_matches_its_posterior_in_closed_form() {
  constexpr int draws = 600;
  constexpr std::size_t count = 12;
  constexpr double scale = 0.5;
  const Layout layout{.rank = 2, .biases = true, .gain = true};
  Random random(1, Stream::draws);
  const Matrix rows = normal_rows(count, layout.used_lanes(), random);
  const Matrix ones{Array<float>(count * lanes, 1.0F)};
  const SmallMatrix sums = cross_product(ones, nullptr, rows, {0, count}, 1);
  const SmallMatrix products = cross_product(rows, nullptr, rows, {0, count}, 1);
  Hyperprior hyperprior(Side::users, {0, count});
  hyperprior.set_features({}, 1);

  std::vector<WhitePrior> priors;
  priors.reserve(draws);
  while (priors.size() < draws)
    priors.push_back(Hyperprior(hyperprior).draw(layout, rows, scale, random, 1));
  for (std::size_t lane = 0; lane < layout.used_lanes(); ++lane) {
    double centre = 0;
    std::array<double, 3> covariances{};
    for (const WhitePrior& prior : priors) {
      for (std::size_t k = 0; k < 3; ++k) {
        centre += prior.map(0, k) * prior.colour(k, lane) / draws;
        for (std::size_t to = 0; to < 3; ++to)
          covariances[to] += prior.colour(k, lane) * prior.colour(k, to) / draws;
      }
    }
    expect(std::abs(centre - sums(0, lane) / (count + 1)) < 0.04, "a centre is off");
    for (std::size_t to = 0; to < 3; ++to) {
      const double scatter =
          products(lane, to) - sums(0, lane) * sums(0, to) / (count + 1) + (lane == to ? scale : 0);
      expect(std::abs(covariances[to] - scatter / count) < 0.06, "a covariance is off");
    }
  }
}

void the_average_is_that_of_the_predictions() {
  constexpr PerSide<RowRange> ranges{.users = {0, 20}, .items = {20, 50}};
  const std::vector<float> counts(50, 2);
  Random random(2, Stream::draws);
  Average average(ranges, 14);
  SmallMatrix expected(20, 50);
  for (const std::size_t sweeps : {1, 4, 5}) {
    const Matrix sums = normal_rows(50, 4, random);
    for (std::size_t user = 0; user < 20; ++user) {
      for (std::size_t item = 20; item < 50; ++item) {
        expected(user, item) +=
            dot(sums.row(user), sums.row(item), lanes) / static_cast<double>(10 * sweeps);
      }
    }
    average.add({.rows = sums, .noise_ratios = counts, .sweeps = sweeps}, counts.data(), 1);
  }
  for (std::size_t user = 0; user < 20; ++user) {
    for (std::size_t item = 20; item < 50; ++item) {
      const float found = dot(average.rows.row(user), average.rows.row(item), lanes);
      expect(std::abs(found - expected(user, item)) < 1e-4, "a prediction is off");
      expect(average.rows.row(user)[1] == 1 && average.rows.row(item)[0] == 1, "a constant moved");
    }
  }
}

Model small_model(int threads) {
  std::vector<int> users;
  std::vector<int> items;
  std::vector<double> values;
  Random random(3, Stream::draws);
  for (int cell = 0; cell < 70 * 12; ++cell) {
    if (random.below(4) == 0) continue;
    users.push_back(cell / 12);
    items.push_back(cell % 12);
    values.push_back(std::sin(users.back()) * std::cos(items.back()) + 0.1 * draw_normal(random));
  }
  GibbsOptions options;
  options.rank = 2;
  options.sweeps = 10;
  return fit_model(Ratings(users, items, values), options, {.threads = threads});
}

void a_fit_gives_intervals_that_a_file_keeps() {
  const Model model = small_model(1);
  const Model copy = from_file(to_file(small_model(3)));
  const Interval interval = predict_interval(model, 5, 3);
  const double truth = std::sin(5) * std::cos(3);
  expect(interval.low < truth && truth < interval.high, "the interval misses");
  expect(interval.high - interval.low < 0.6, "the interval is too wide");
  expect(predict_interval(copy, 5, 3).high == interval.high, "threads or the file changed a bit");
  const Newcomer newcomer(copy, Side::users, std::array{0U}, std::array{0.5});
  const Interval wider = newcomer.predict_interval(3);
  expect(wider.high - wider.low > interval.high - interval.low, "one entry should say less");

  const auto refused = [&](const auto& forge) {
    Model forged = model;
    forge(*forged.posterior);
    expect_error<FormatError>("posterior", [&] { return from_file(to_file(forged)); });
  };
  refused([](Posterior& part) { part.noise = -1; });
  refused([](Posterior& part) { part.sides.users.variances = part.sides.items.variances; });
  refused([](Posterior& part) { part.sides.items.colour = Matrix::zeros(1, lanes); });
  refused([](Posterior& part) { part.quantiles.table = part.quantiles.scores; });
}

}  // namespace

std::vector<Test> sampling_tests() {
  return {{"draws follow their distributions", draws_follow_their_distributions},
          {"row lists hold each row's entries in order", row_lists_hold_each_rows_entries_in_order},
          {"sweeps match a posterior in closed form", sweeps_match_a_posterior_in_closed_form},
          {"the prior matches its posterior in closed form",
           the_prior_matches_its_posterior_in_closed_form},
          {"the average is that of the predictions", the_average_is_that_of_the_predictions},
          {"a fit gives intervals that a file keeps", a_fit_gives_intervals_that_a_file_keeps}};
}

}  // namespace testing
