// The ranking model's numbers, chosen on validation parts of the benchmark sets. docs/lists.md has
// the equations that they appear in. Gains and losses are of NDCG@10, over all six sets.
#pragma once

#include <cstddef>

namespace swarmlf::detail::constants {

// Tastes

/// Keeps the chance meetings of rare items out of the leading directions. From 30 to 600 it makes
/// under 1% of difference.
inline constexpr float count_shrinkage = 100;
/// Of subspace iteration. Ten gain 0.3%, and four lose 0.6%.
inline constexpr int subspace_rounds = 6;
/// Without any of its diagonal the matrix has eigenvalues down to −1, which iteration would find as
/// readily as the positive ones.
inline constexpr float kept_diagonal = 0.5F;
/// Bounds 1 / (1 − ‖Eⱼ‖²) where reg is near 0.
inline constexpr float least_unexplained = 0.01F;

// Links

/// Half as many lose up to 0.5%, and twice as many gain nothing.
inline constexpr std::size_t companions_per_item = 16;
/// Added to an item's count wherever a pair's is divided by it, so that one shared user proves
/// little.
inline constexpr float pair_shrinkage = 20;
/// Lighter links gain nothing, and cost time in every list.
inline constexpr float least_link = 3e-3F;
/// Keeps the counting of pairs in step with the entries, even where one user has every item. At 256
/// it loses 1.5% on MovieLens 1M.
inline constexpr std::size_t paired_items_per_user = 1024;
/// Still longer histories say less of each pair, so their items get fewer partners, down to the
/// second number. A quarter as many pairs lose up to 3% on transposed sets.
inline constexpr std::size_t pairs_per_user = std::size_t{1} << 22U;
inline constexpr std::size_t least_paired_items = 64;

// Popularity and liking

/// The weight of popularity for a user with one mainstream item. It gains 3% where most users have
/// one or two.
inline constexpr float popularity_prior = 0.5F;
/// Where histories are long, one item adds little to any score, and popularity would drown it. So
/// this share of their mean length weakens the prior, which gains 8% for newcomers with one item.
inline constexpr double prior_offset_share = 1.0 / 30;
/// Added to the number of users, so that on tiny data popularity is as weak as the evidence.
inline constexpr float user_shrinkage = 100;
/// Makes the logistic curve the normal distribution's, to within 0.01.
inline constexpr double liking_slope = 1.7;

// Times

/// An event counts as one of the latest by 1/e once this share of all events has come after it.
inline constexpr double latest_share = 0.05;
/// Added to both counts of an item's rise, lest a few events make a trend.
inline constexpr double trend_shrinkage = 3;
/// Recency is judged on this last share of each user's events, in the later half of all.
inline constexpr double last_events_share = 0.2;
/// Each step must gain this many standard errors. Ten are tried, so it is more than the usual two.
inline constexpr double recency_standard_errors = 2.5;

// Searching and saving

/// More would slow every trial, and tell settings apart little better.
inline constexpr std::size_t most_judged_users = 4096;
/// The best of many trials, judged on n users, gains about this over √n by luck.
inline constexpr double lucky_ndcg = 0.1;
/// The taste and links of an item with fewer users would spell out those users' other items.
inline constexpr std::size_t least_anonymous_users = 5;

}  // namespace swarmlf::detail::constants
