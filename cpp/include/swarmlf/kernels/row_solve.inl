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

/// The rows of DᵀD whose sums, one pack wide, fill half of the registers.
inline constexpr std::size_t gram_height = registers / 2 / parts;

/// Adds to one block of DᵀD, held in registers, and with `Right` to that pack of Dᵀt. `tops` points
/// to the block's top lane in the first of the partners' rows. Inlined, each lane's offset from it
/// would take a register.
template <bool Right>
[[gnu::noinline]] void gram_block(const RowEntries entries, const float* tops, std::size_t column,
                                  float* corner, const RowWork work) {
  Pack right = load(work.right + column);
  Pack sums[gram_height];
#pragma GCC unroll 16
  for (std::size_t row = 0; row < gram_height; ++row)
    sums[row] = load(corner + row * entries.width);
  for (std::size_t at = 0; at < entries.partners.size(); ++at) {
    const std::size_t partner = entries.partners[at] * entries.width;
    const Pack weighted = splat(entries.weights[at]) * load(entries.rows + column + partner);
    if constexpr (Right) right = add_product(splat(work.targets[at]), weighted, right);
    const float* own = tops + partner;
#pragma GCC unroll 16
    for (std::size_t row = 0; row < gram_height; ++row) {
      sums[row] = add_product(splat(own[row]), weighted, sums[row]);
    }
  }
#pragma GCC unroll 16
  for (std::size_t row = 0; row < gram_height; ++row)
    store(corner + row * entries.width, sums[row]);
  store(work.right + column, right);
}

/// Sets work.matrix to DᵀD + P, in the packs on and above the diagonal, and work.right to Dᵀt.
inline void normal_equations(const RowEntries& entries, const float* centre, const RowWork& work) {
  const std::size_t width = entries.width;
  const std::size_t size = entries.partners.size();
  std::fill_n(work.right, width, 0.0F);
  std::fill_n(work.matrix, width * width, 0.0F);
  for (std::size_t begin = 0; begin < size; begin += design_rows) {
    const RowEntries batch{
        .rows = entries.rows,
        .width = width,
        .partners = entries.partners.subspan(begin, std::min(design_rows, size - begin)),
        .values = entries.values + begin,
        .weights = entries.weights + begin};
    residuals(batch, centre, work.targets);
    for (std::size_t column = 0; column < width; column += lanes) {
      gram_block<true>(batch, entries.rows, column, work.matrix + column, work);
      for (std::size_t top = gram_height; top < column + lanes; top += gram_height) {
        float* corner = work.matrix + top * width + column;
        gram_block<false>(batch, entries.rows + top, column, corner, work);
      }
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

/// Writes t and E = D P^(−½), and factorises EEᵀ + I, which has a row for each entry.
inline Triangle factorise_dual(const RowEntries& entries, const float* centre,
                               const RowWork& work) {
  const std::size_t width = entries.width;
  const std::size_t count = entries.partners.size();
  residuals(entries, centre, work.targets);
  const Triangle system{.matrix = work.matrix,
                        .inverse_pivots = work.inverse_pivots,
                        .size = (count + panel - 1) / panel * panel,
                        .stride = (count + lanes - 1) / lanes * lanes};
  for (std::size_t k = 0; k < system.size * system.stride; k += lanes) {
    store(work.matrix + k, splat(0));
  }
  for (std::size_t column = 0; column < count; ++column) {
    float* own = work.design + column * width;
    const float* partner = entries.rows + entries.partners[column] * width;
    const float scale = std::sqrt(entries.weights[column]);
    work.targets[column] *= scale;
    for (std::size_t k = 0; k < width; k += lanes) {
      store(own + k, splat(scale) * load(partner + k) * load(work.deviation + k));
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
  const Triangle system = factorise_dual(entries, task.centre, work);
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
