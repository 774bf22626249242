// The row solve, which tests hold against NumPy.
#include <algorithm>

#include "support.hpp"
#include "swarmlf/linalg/row_solve.hpp"

namespace swarmlf::detail::bindings {
namespace {

/// The mean, a draw, the best non-negative row, and the mean's residuals.
py::tuple solve_row(const Numpy<float>& rows, const Indices& partners, const Numpy<float>& values,
                    const Numpy<float>& weights, const Numpy<float>& centre,
                    const Numpy<float>& penalty, const Numpy<float>& normals) {
  const auto width = static_cast<std::size_t>(centre.size());
  const auto is_row = [&](std::uint32_t partner) { return partner < rows.shape(0); };
  require(width > 0 && width % lanes == 0 && rows.ndim() == 2 && rows.shape(1) == centre.size() &&
              penalty.size() == centre.size() && normals.size() == 2 * centre.size() &&
              values.size() == partners.size() && weights.size() == partners.size() &&
              std::ranges::all_of(span_of(partners), is_row),
          "the shapes do not fit together");
  const RowEntries entries{.rows = rows.data(),
                           .width = width,
                           .partners = span_of(partners),
                           .values = values.data(),
                           .weights = weights.data()};
  Array<float> mean(width);
  Array<float> draw(width);
  Array<float> nonnegative(width);
  Array<float> misses(entries.partners.size());
  RowSolver solver(span_of(penalty));
  solver.solve_nonnegative(entries, centre.data(), nonnegative.data());
  solver.solve(entries, {.centre = centre.data(),
                         .mean = mean.data(),
                         .normals = normals.data(),
                         .draw = draw.data()});
  residuals(entries, mean.data(), misses.data());
  return py::make_tuple(to_numpy(mean), to_numpy(draw), to_numpy(nonnegative), to_numpy(misses));
}

}  // namespace

void bind_rows(py::module_& module) { module.def("solve_row", solve_row); }

}  // namespace swarmlf::detail::bindings
