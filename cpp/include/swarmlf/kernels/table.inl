// Every kernel, for the instruction set of the namespace in which dispatch.hpp includes this.

// clang-format off
#include "swarmlf/kernels/pack.inl"
#include "swarmlf/kernels/dense.inl"
#include "swarmlf/kernels/entries.inl"
#include "swarmlf/kernels/sgd.inl"
#include "swarmlf/kernels/gauss_newton.inl"
#include "swarmlf/kernels/cholesky.inl"
#include "swarmlf/kernels/row_solve.inl"
#include "swarmlf/kernels/sum_rows.inl"
// clang-format on

inline constexpr Table table{
    .score = score,
    .spread = spread,
    .nonnegative_sums = nonnegative_sums,
    .sgd_steps = sgd_steps,
    .sgd = sgd,
    .adam = adam,
    .gradient = gradient,
    .product = product,
    .penalty = penalty,
    .penalty_gradient = penalty_gradient,
    .penalty_product = penalty_product,
    .dot = dot,
    .add_scaled = add_scaled,
    .scale_rows = scale_rows,
    .multiply = multiply,
    .column_maxima = column_maxima,
    .exceed = exceed,
    .cg_start = cg_start,
    .cg_advance = cg_advance,
    .cg_turn = cg_turn,
    .sum_rows = sum_rows,
    .residuals = residuals,
    .normal_equations = normal_equations,
    .solve_row = solve_row,
    .solve_thin_row = solve_thin_row,
};
