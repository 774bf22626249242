// The numbers that were chosen by experiment, on validation parts of the benchmark sets.
// docs/defaults.md has the equations that they appear in. sampler_constants.hpp has the sampler's.
#pragma once

#include <cstddef>

namespace swarmlf::detail::constants {

// Values

/// A few values that lie this many times as far from the median as all others are strays, and would
/// set the scale, the penalty and the bounds for all.
inline constexpr double wild_gap = 5;
/// They are real if they are over this share of the entries, or if that share of their rows' or
/// columns' other entries are as far out.
inline constexpr double usual_wild_share = 0.01;
inline constexpr double real_clustering = 0.1;
/// Beyond a gap this wide, fitting them would cost all the others their accuracy. They are then
/// real only if they fill this share of their columns, which are in other units.
inline constexpr double certain_wild_gap = 100;
inline constexpr double whole_column_clustering = 0.9;
/// Among fewer entries than this, a gap is often chance.
inline constexpr double least_entries_for_wild = 30;
/// Under MAE, values are pulled in to this many spans beyond the middle 98%, so that a long tail
/// does not set the scale for all the others.
inline constexpr double tail_spans = 10;
/// Where a value lies beyond this many deviations, residuals are capped there: it would earn
/// factors of its own, and spoil its row and column. A tighter cap keeps truly large rows from
/// being learned.
inline constexpr double outlier_deviations = 12;
/// Under MAE, makes a residual beyond Huber's limit pull as a typical one does under squared loss.
inline constexpr double huber_pull = 1.3;
/// In mean weights. A descent from small factors fits a few far heavier entries, and learns
/// nothing.
inline constexpr double most_weight = 5;

// Transforms and bounds

/// Scaling is tried above this unevenness, which one item in 25 at three times the others' scale
/// has.
inline constexpr double uneven_columns = 0.15;
/// Response times and counts reach this in one unit. Over this much more, that becomes unlikely.
inline constexpr double uneven_in_one_unit = 1.15;
inline constexpr double doubtful_unevenness = 0.6;
/// Heavy tails add up to this over d, where each item's variance has d degrees of freedom.
inline constexpr double uneven_tails = 10;
/// The power that is tried beside the logarithm.
inline constexpr double mild_power = 0.7;
/// A power is tried where the upper tail is this many times as long as the lower.
inline constexpr double skewed_tail_ratio = 2.5;
/// Transforms are compared on this share of the entries, within these numbers, of which the last
/// share is held out.
inline constexpr double probed_share = 0.2;
inline constexpr double least_probe_entries = 20000;
inline constexpr double most_probe_entries = 100000;
inline constexpr double probe_hold_out = 0.2;
/// Where the metric rests on fewer held-out entries than this, the largest sample judges again.
/// In a table the typical miss then counts at least as much.
inline constexpr double least_probe_judges = 200;
/// Fewer rows could not show how the columns go together.
inline constexpr double least_probe_rows = 200;
/// The sampler's size in such a comparison.
inline constexpr int probe_rank = 14;
inline constexpr int probe_sweeps = 10;
/// Lest chance choose it, a transform must gain this share, and the second over the root of the
/// entries on which the metric effectively rests.
inline constexpr double least_transform_gain = 0.003;
inline constexpr double lucky_transform_gain = 0.15;
/// It must also gain this over the number of held-out entries, since a handful can show anything.
inline constexpr double few_judges_gain = 3;
/// A column with this many times the squared error of its mean is spoilt, as one in a small unit
/// is.
inline constexpr double spoilt_column = 2;
/// Such columns are in another unit if all others vary this many times as much. Mending them is
/// then worth this share of the error.
inline constexpr double unit_gap = 6;
inline constexpr double worth_of_mending = 0.3;
/// In a table, scaling is the likelier choice above this unevenness.
inline constexpr double uneven_table = 0.5;
/// A power gains about this much more of the RMSE on a small sample than on all entries.
inline constexpr double power_handicap = 0.015;
/// Where columns matter alike, the error in their own deviations counts this much.
inline constexpr double most_column_share = 0.9;
/// If the metric rests on 1 over this many entries, the typical miss counts as much.
inline constexpr double even_luck = 0.05;
/// This many values at an extreme make it a bound. Two are common in a symmetric matrix.
inline constexpr double ties_at_bound = 3;
/// A power of ten is one if as many values, and this share of all, stop short of it by at most the
/// second share of their range. A tail thins out before that.
inline constexpr double round_bound_share = 0.01;
inline constexpr double round_bound_gap = 0.05;
/// Items show bounds of their own where this share of the cells is known, and this many in each.
inline constexpr double table_density = 0.25;
inline constexpr double least_values_in_column = 8;
/// A power magnifies any overshoot, so predictions stay below this multiple of the largest value.
inline constexpr double bent_reach = 3;
/// Probabilities level off within this share of the rarer flag's rate.
inline constexpr double flag_softness = 0.25;

// Size of the model

/// With fewer entries a row than this, wide rows cost time and gain nothing.
inline constexpr double thin_entries = 6;
/// If on one side the usual entry's row has fewer than this, 31 factors gain under 0.1% on 15.
inline constexpr double coreless_count = 16;
/// Below this rank, a factor is worth more than the gain that would take its place.
inline constexpr int least_rank_with_gain = 8;
/// Noise is low where the validation error is below this many deviations.
inline constexpr double low_noise = 0.5;
/// Surplus factors lie beyond a gap where the variance falls by this ratio.
inline constexpr double spectral_gap = 10;
/// A gap of this ratio is worth a second fit, if the factors beyond it hold this share of the
/// error.
inline constexpr double trial_gap = 5;
inline constexpr double surplus_share = 0.008;
/// From this many entries, a sweep is dear and the factors' spectrum is sure. So PLFA starts
/// narrow, and the prior must first show its worth on a sample.
inline constexpr std::size_t large_data = 4'000'000;
/// Below this error, what a fit has yet to learn would pass for noise, and its surplus for factors.
inline constexpr double least_rank_noise = 0.1;
/// A factor is real if it adds this share of what pure noise would, since λ shrinks it.
inline constexpr double real_factor = 0.15;
/// Rows are crowded if even their last factor adds this share.
inline constexpr double crowding_factor = 0.3;
/// One that adds this share has begun to grow.
inline constexpr double young_factor = 1e-3;
/// Any is real that agrees with the held-out residuals by this many standard errors.
inline constexpr double real_factor_errors = 4;
/// Keeps a user with few entries from a gain far from 1.
inline constexpr double gain_penalty = 10;

// Biases and noise

/// Passes over the biases go on while each leaves less than this share of the noise. Where biases
/// explain nearly everything, a fixed few would leave more error than the factors have.
inline constexpr double bias_pass_gain = 0.9;
/// A user's noise level starts from this many average entries, lest a few residuals decide it.
inline constexpr double noise_prior_entries = 10;
/// Where biases leave a deviation below this, factors start smaller and move faster, or they would
/// never learn what little is left.
inline constexpr double usual_residual = 0.5;

// The prior

/// Where this share of the cells is known, rows hardly differ in their features. A nearly empty
/// row's then lie far from all that the prior has seen.
inline constexpr double too_full_for_pattern = 0.85;
/// Passes made before the features' evidence is weighed: random factors show none.
inline constexpr double passes_without_prior = 5;
/// The least ridge of a block is this many times features / rows. With few rows the features span
/// much of the space, and would only weaken the penalty.
inline constexpr double ridge_crowding = 14;
/// Below 1, because half-learned factors understate the evidence for a block.
inline constexpr double factor_evidence_scale = 0.15;
/// The constant and log n are shrunk as by this many empty rows, which matters on tiny data.
inline constexpr double plain_ridge_rows = 20;
/// A block with a ridge above this counts as off, and may be judged again.
inline constexpr double switched_off_ridge = 3;
/// The least variance of log n, lest rows of nearly equal size look very different.
inline constexpr double least_log_count_variance = 0.1;
/// The least standardised log n: a newcomer can be far thinner than any row that was fitted.
inline constexpr double least_log_count = -2;
/// The sample on which it is tested, and the share of the error that it must gain there. On the
/// benchmark sets that says what it gains on all entries to within 0.3%.
inline constexpr double prior_probe_entries = 300000;
inline constexpr double least_prior_gain = 0.001;

// The blend: prior deviations of its numbers, which hold them near 1 on few validation entries

inline constexpr double blend_factor_deviation = 0.5;
inline constexpr double blend_bias_deviation = 0.3;
/// The most that it may multiply the product of departures by. More makes up for half-grown
/// factors, and overshoots once the last fit has grown them.
inline constexpr double largest_blend_gain = 1.5;
/// Under MAE, residuals below this share of the error weigh alike, so that none weighs infinitely.
inline constexpr double blend_weight_floor = 0.3;

// Averaging

/// Small data gets as many fits as this many entries pay for, up to the most. With one fit, seeds
/// differ by up to 0.7% on 30,000 entries.
inline constexpr double averaging_entries = 120000;
inline constexpr double most_fits = 5;
/// A mean is dropped if it misses the entries by this many times what one fit does, and by more
/// than the validation error.
inline constexpr double spoilt_mean = 1.5;
/// The further fits take what a search found only if it gained this share. Less is its own luck.
inline constexpr double clear_search_gain = 0.01;

// Strangers

/// An id's entries weigh n to minus this power. At 0 popular ids decide the stranger, and at 1 rare
/// ones, which suits only a random split.
inline constexpr double stranger_weight_exponent = 0.15;
/// Partners' rows were fitted to the same entries, and would otherwise be trusted too far.
inline constexpr double stranger_ridge = 0.1;
/// With a new partner, an id's own mean value counts by half at this many entries, or at more.
inline constexpr double least_shift_prior = 20;

// Updates

/// Settings are tuned again once the entries that came or went are this share of those tuned on.
inline constexpr double retuning_turnover = 0.2;
/// Entries are added to the rows until they are this share of those trained on. New ids have no
/// embeddings and the prior stays as it was, which costs more the more there are.
inline constexpr double most_added_share = 0.03;
/// Added entries between two new ids have nothing to be placed against. Above this share of them,
/// they could hold a structure of their own, which only a fit from random factors finds.
inline constexpr double most_unanchored_share = 0.1;
/// Settings are also tuned again if the mean or the spread moved by this share of the spread...
inline constexpr double units_tolerance = 0.05;
/// ...or the model misses the values by this many times its validation error.
inline constexpr double error_tolerance = 1.1;

// Validation

/// The share held out, and the most entries: more would only slow every sweep.
inline constexpr double validation_share = 0.125;
inline constexpr double most_validation_entries = 5e5;
/// The best of many trials on few validation entries is often just the luckiest. A search stays at
/// its start unless it gains chance_gain / (validation entries + chance_entries).
inline constexpr double chance_gain = 6;
inline constexpr double chance_entries = 100;
/// A gain of this many standard errors on the validation entries is taken to be real.
inline constexpr double clear_standard_errors = 2;
/// Validation entries below this share of all add too little to be worth new features or sweeps.
inline constexpr double negligible_validation = 0.02;
/// The error has left its first plateau, where factors are near zero, once it moves by this share.
inline constexpr double plateau_margin = 0.01;
/// A residual this many times the starting one means that training has diverged.
inline constexpr double divergence_ratio = 10;

// The path of λ, in shares of the noise edge

/// The best on most data, and so λ where nothing tunes it.
inline constexpr double nominal_reg_share = 0.65;
/// PLFA's sweeps lag behind λ, so it starts higher than SLF, whose steps nearly converge.
inline constexpr double plfa_first_reg_share = 0.87;
inline constexpr double slf_first_reg_share = 0.82;
inline constexpr double slf_reg_decay = 0.99;
/// Under MAE the best share varies more, so the path starts this much higher and falls faster.
inline constexpr double robust_path_widening = 1.5;
/// A round that leaves less than this share of the error shows that the best λ is far below, and λ
/// then falls by a further factor. Low-noise data would otherwise take hundreds of rounds.
inline constexpr double large_gain = 0.95;
inline constexpr double extra_reg_decay = 0.85;
/// It also does where the training residual fell by less than this, as no factor is then entering,
/// down to the second share. Weak factors beside strong ones would otherwise never be found.
inline constexpr double least_residual_fall = 0.005;
inline constexpr double least_idle_share = 0.3;
/// Without surplus factors, λ falls by this each round, and the rates by this once.
inline constexpr double free_reg_decay = 0.4;
inline constexpr double settled_rate_share = 0.5;
/// It has fallen far enough once a blend, which undoes shrinkage, gains under this share.
inline constexpr double least_blend_gain = 1e-3;
/// With this many validation entries one rise in the error is no accident, and rounds are dear.
inline constexpr double decisive_validation_entries = 50000;

// Steps

/// A row with this many entries keeps the plain rate. Others get √(this / n), up to the largest.
inline constexpr double plain_step_entries = 300;
inline constexpr double largest_step = 4;
/// PLFA's last sweeps start at this share of its highest rate, so that they end calm.
inline constexpr double final_rate_share = 0.7;
/// To take in new entries, a solver makes this share of its passes again, or SLF this many steps.
inline constexpr double resumed_pass_share = 0.125;
inline constexpr double resumed_steps = 4;

}  // namespace swarmlf::detail::constants
