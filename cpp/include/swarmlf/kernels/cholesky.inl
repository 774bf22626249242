// A = UᵀU in floats, and its two triangular solves. They take `panel` pivots at a time, since one
// at a time would leave the vector units waiting for each square root.

/// Factorises the panel's own square, which starts at `corner`, into `upper`. On entry
/// `inverse_pivots` holds the first diagonal of A.
[[gnu::always_inline]] inline void factorise_corner(const float* corner, std::size_t stride,
                                                    float (&upper)[panel][panel],
                                                    float* inverse_pivots) {
#pragma GCC unroll 4
  for (std::size_t row = 0; row < panel; ++row) {
#pragma GCC unroll 4
    for (std::size_t column = row; column < panel; ++column) {
      float rest = corner[row * stride + column];
#pragma GCC unroll 4
      for (std::size_t k = 0; k < row; ++k) rest -= upper[k][row] * upper[k][column];
      if (column == row) {
        const bool usable = rest > dependent_pivot * inverse_pivots[row] + smallest_pivot;
        inverse_pivots[row] = usable ? std::sqrt(rest) * (1 / rest) : 0;
      }
      upper[row][column] = rest * inverse_pivots[row];
    }
  }
}

/// Takes the rows above `top` out of the panel's rows, in the pack that starts at `column`.
[[gnu::always_inline]] inline void eliminate(const Triangle& system, std::size_t top,
                                             std::size_t column) {
  float* const corner = system.matrix + top * system.stride + column;
  Pack rest[panel];
#pragma GCC unroll 4
  for (std::size_t row = 0; row < panel; ++row) rest[row] = load(corner + row * system.stride);
  for (std::size_t k = 0; k < top; ++k) {
    const float* above = system.matrix + k * system.stride;
    const Pack pack = load(above + column);
#pragma GCC unroll 4
    for (std::size_t row = 0; row < panel; ++row) {
      rest[row] = subtract_product(splat(above[top + row]), pack, rest[row]);
    }
  }
#pragma GCC unroll 4
  for (std::size_t row = 0; row < panel; ++row) store(corner + row * system.stride, rest[row]);
}

/// A direction that depends on earlier ones gets an inverse pivot of 0, and so solves to zero.
inline void factorise(const Triangle system) {
  const std::size_t stride = system.stride;
  for (std::size_t k = 0; k < system.size; ++k) {
    system.inverse_pivots[k] = system.matrix[k * stride + k];
  }
  for (std::size_t top = 0; top < system.size; top += panel) {
    const std::size_t start = top / lanes * lanes;
    for (std::size_t column = start; top > 0 && column < system.size; column += lanes) {
      eliminate(system, top, column);
    }
    float* const rows = system.matrix + top * stride;
    float upper[panel][panel];
    factorise_corner(rows + top, stride, upper, system.inverse_pivots + top);
    for (std::size_t column = start; column < system.size; column += lanes) {
      Pack done[panel];
#pragma GCC unroll 4
      for (std::size_t row = 0; row < panel; ++row) {
        Pack rest = load(rows + row * stride + column);
#pragma GCC unroll 4
        for (std::size_t k = 0; k < row; ++k) {
          rest = subtract_product(splat(upper[k][row]), done[k], rest);
        }
        done[row] = rest * splat(system.inverse_pivots[top + row]);
        store(rows + row * stride + column, done[row]);
      }
    }
  }
}

/// solution = U⁻ᵀ right. `right` is used up.
inline void solve_lower(const Triangle system, float* right, float* solution) {
  for (std::size_t top = 0; top < system.size; top += panel) {
    const float* rows = system.matrix + top * system.stride;
    float found[panel];
#pragma GCC unroll 4
    for (std::size_t row = 0; row < panel; ++row) {
      float rest = right[top + row];
#pragma GCC unroll 4
      for (std::size_t k = 0; k < row; ++k) rest -= rows[k * system.stride + top + row] * found[k];
      solution[top + row] = found[row] = rest * system.inverse_pivots[top + row];
    }
    for (std::size_t column = (top + panel) / lanes * lanes; column < system.size;
         column += lanes) {
      Pack rest = load(right + column);
#pragma GCC unroll 4
      for (std::size_t row = 0; row < panel; ++row) {
        rest = subtract_product(splat(found[row]), load(rows + row * system.stride + column), rest);
      }
      store(right + column, rest);
    }
  }
}

/// solution = U⁻¹ right
inline void solve_upper(const Triangle system, const float* right, float* solution) {
  for (std::size_t k = 0; k < system.size; k += lanes) store(solution + k, splat(0));
  for (std::size_t end = system.size; end > 0; end -= panel) {
    const std::size_t top = end - panel;
    const float* rows = system.matrix + top * system.stride;
    const std::size_t start = end / lanes * lanes;
    float found[panel];
#pragma GCC unroll 4
    for (std::size_t row = 0; row < panel; ++row) {
      found[row] = right[top + row];
      if (end == system.size) continue;
      found[row] -= dot(rows + row * system.stride + start, solution + start, system.size - start);
    }
#pragma GCC unroll 4
    for (std::size_t done = 0; done < panel; ++done) {
      const std::size_t row = panel - 1 - done;
#pragma GCC unroll 4
      for (std::size_t k = panel - 1; k > row; --k) {
        found[row] -= rows[row * system.stride + top + k] * found[k];
      }
      solution[top + row] = found[row] *= system.inverse_pivots[top + row];
    }
  }
}
