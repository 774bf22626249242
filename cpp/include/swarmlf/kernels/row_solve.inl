// One row x against its partners' fixed rows z: minimise Σ w (r − x·z)² + Σ penalty (x − centre)².
// With the design D = √w z and the targets t = √w (r − centre·z), the departure from the centre
// solves (DᵀD + P) δ = Dᵀt, where P = diag(penalty).

struct Residuals {
  template <std::size_t Width>
  static void run(const RowEntries entries, const float* row, float* out) {
    const std::size_t width = Width != 0 ? Width : entries.width;
    for (std::size_t at = 0; at < entries.partners.size(); ++at) {
      const float* partner = entries.rows + entries.partners[at] * width;
      out[at] = entries.values[at] - first(total(row_products(row, partner, width)));
    }
  }
};

inline void residuals(const RowEntries& entries, const float* row, float* out) {
  by_width<Residuals>(entries.width, entries, row, out);
}

/// Writes D and t for `count` entries from `begin`.
struct Weigh {
  template <std::size_t Width>
  static void run(const RowEntries entries, std::size_t begin, std::size_t count,
                  const float* centre, float* design, float* targets) {
    const std::size_t width = Width != 0 ? Width : entries.width;
    for (std::size_t at = 0; at < count; ++at) {
      const float* partner = entries.rows + entries.partners[begin + at] * width;
      const float scale = std::sqrt(entries.weights[begin + at]);
      const float predicted = first(total(row_products(centre, partner, width)));
      targets[at] = scale * (entries.values[begin + at] - predicted);
#pragma GCC unroll 8
      for (std::size_t k = 0; k < width; k += lanes) {
        store(design + at * width + k, splat(scale) * load(partner + k));
      }
    }
  }
};

/// sum (+)= Σ coefficients · rows
inline void combine(const float* coefficients, const float* rows, std::size_t count,
                    std::size_t width, float* sum, bool accumulate) {
  multiply({.left = coefficients,
            .rows = 1,
            .depth = count,
            .right = rows,
            .width = width,
            .product = sum,
            .accumulate = accumulate});
}

/// Sets work.matrix to DᵀD + P, in the blocks on and above the diagonal, and work.right to Dᵀt.
inline void normal_equations(const RowEntries& entries, const float* centre, const RowWork& work) {
  const std::size_t width = entries.width;
  const std::size_t size = entries.partners.size();
  for (std::size_t begin = 0; begin == 0 || begin < size; begin += design_rows) {
    const std::size_t count = std::min(design_rows, size - begin);
    by_width<Weigh>(width, entries, begin, count, centre, work.design, work.targets);
    combine(work.targets, work.design, count, width, work.right, begin > 0);
    for (std::size_t top = 0; top < width; top += lanes) {
      multiply_columns<widest_block>({.left = work.design + top,
                                      .row_stride = 1,
                                      .depth_stride = width,
                                      .rows = lanes,
                                      .depth = count,
                                      .right = work.design,
                                      .width = width,
                                      .product = work.matrix + top * width,
                                      .accumulate = begin > 0},
                                     top);
    }
  }
  // A lane with nothing on the diagonal is dropped, which holds it at the centre.
  for (std::size_t lane = 0; lane < width; ++lane) {
    float& diagonal = work.matrix[lane * width + lane];
    diagonal = work.penalty[lane] == held_lane ? 0 : diagonal + work.penalty[lane];
  }
}

/// With DᵀD + P = UᵀU and y = U⁻ᵀDᵀt, the mean departs by U⁻¹y and a draw by U⁻¹(y + ε).
inline void solve_row(const RowEntries& entries, const RowTask& task, const RowWork& work) {
  const std::size_t width = entries.width;
  const Triangle system{
      .matrix = work.matrix, .inverse_pivots = work.inverse_pivots, .size = width, .stride = width};
  normal_equations(entries, task.centre, work);
  factorise(system);
  solve_lower(system, work.right, work.halfway);
  solve_upper(system, work.halfway, task.mean);
  add_scaled(task.centre, 1, task.mean, width, task.mean);
  if (task.draw == nullptr) return;
  add_scaled(work.halfway, 1, task.normals, width, work.halfway);
  solve_upper(system, work.halfway, task.draw);
  add_scaled(task.centre, 1, task.draw, width, task.draw);
}

/// Scales the design to E = D P^(−½), and factorises EEᵀ + I, which has a row for each entry.
inline Triangle factorise_dual(std::size_t count, std::size_t width, const RowWork& work) {
  const Triangle system{.matrix = work.matrix,
                        .inverse_pivots = work.inverse_pivots,
                        .size = (count + panel - 1) / panel * panel,
                        .stride = (count + lanes - 1) / lanes * lanes};
  for (std::size_t k = 0; k < system.size * system.stride; k += lanes) {
    store(work.matrix + k, splat(0));
  }
  for (std::size_t column = 0; column < count; ++column) {
    float* own = work.design + column * width;
    for (std::size_t k = 0; k < width; k += lanes) {
      store(own + k, load(own + k) * load(work.deviation + k));
    }
    for (std::size_t row = 0; row <= column; ++row) {
      work.matrix[row * system.stride + column] = dot(work.design + row * width, own, width);
    }
    work.matrix[column * system.stride + column] += 1;
  }
  factorise(system);
  return system;
}

/// As solve_row, for few entries: δ = P^(−½) (ε + Eᵀ (EEᵀ + I)⁻¹ (t − Eε − η)), where the normals
/// ε and η are zero for the mean (Matheron's rule).
inline void solve_thin_row(const RowEntries& entries, const RowTask& task, const RowWork& work) {
  const std::size_t width = entries.width;
  const std::size_t count = entries.partners.size();
  by_width<Weigh>(width, entries, std::size_t{0}, count, task.centre, work.design, work.targets);
  const Triangle system = factorise_dual(count, width, work);
  const auto depart = [&](const float* normals, float* row) {
    for (std::size_t k = 0; k < system.stride; k += lanes) store(work.right + k, splat(0));
    for (std::size_t at = 0; at < count; ++at) {
      work.right[at] = work.targets[at];
      if (normals == nullptr) continue;
      work.right[at] -= dot(work.design + at * width, normals, width) + normals[width + at];
    }
    solve_lower(system, work.right, work.halfway);
    solve_upper(system, work.halfway, work.right);
    for (std::size_t k = 0; k < width; k += lanes) {
      Pack sum = normals != nullptr ? load(normals + k) : splat(0);
      for (std::size_t at = 0; at < count; ++at) {
        sum = add_product(splat(work.right[at]), load(work.design + at * width + k), sum);
      }
      store(row + k, add_product(sum, load(work.deviation + k), load(task.centre + k)));
    }
  };
  depart(nullptr, task.mean);
  if (task.draw != nullptr) depart(task.normals, task.draw);
}
