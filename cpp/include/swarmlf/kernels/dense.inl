// Dense vector and matrix work. Every size is a multiple of `lanes`.

inline float dot(const float* left, const float* right, std::size_t size) {
  return first(total(row_products(left, right, size)));
}

inline void add_scaled(const float* base, float factor, const float* step, std::size_t size,
                       float* out) {
  for (std::size_t k = 0; k < size; k += lanes) {
    store(out + k, add_product(splat(factor), load(step + k), load(base + k)));
  }
}

inline void scale_rows(const float* rows, const float* factors, std::size_t count,
                       std::size_t width, float* out) {
  for (std::size_t row = 0; row < count; ++row) {
    const Pack factor = splat(factors[row]);
    for (std::size_t at = row * width; at < (row + 1) * width; at += lanes) {
      store(out + at, factor * load(rows + at));
    }
  }
}

/// One block of the product, held in registers.
template <std::size_t Height, std::size_t Packs>
[[gnu::always_inline]] inline void multiply_block(const Product& job, std::size_t top,
                                                  std::size_t column) {
  const std::size_t width = job.width;
  float* const corner = job.product + top * width + column;
  const float* left[Height];
  Pack sums[Height][Packs];
#pragma GCC unroll 8
  for (std::size_t row = 0; row < Height; ++row) {
    left[row] =
        job.left + (job.picked != nullptr ? job.picked[top + row] : top + row) * job.row_stride;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < Packs; ++k) {
      sums[row][k] = job.accumulate ? load(corner + row * width + k * lanes) : splat(0);
    }
  }
  const float* right = job.right + column;
  for (std::size_t level = 0; level < job.depth; ++level, right += width) {
#pragma GCC unroll 8
    for (std::size_t row = 0; row < Height; ++row) {
      const Pack factor = splat(left[row][level * job.depth_stride]);
#pragma GCC unroll 4
      for (std::size_t k = 0; k < Packs; ++k) {
        sums[row][k] = add_product(factor, load(right + k * lanes), sums[row][k]);
      }
    }
  }
#pragma GCC unroll 8
  for (std::size_t row = 0; row < Height; ++row) {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < Packs; ++k) store(corner + row * width + k * lanes, sums[row][k]);
  }
}

/// Covers the columns from `column` with the widest blocks that fit.
template <std::size_t Packs>
void multiply_columns(const Product& job, std::size_t column) {
  constexpr std::size_t height = std::min<std::size_t>(8, registers * 3 / 4 / (Packs * parts));
  for (; column + Packs * lanes <= job.width; column += Packs * lanes) {
    std::size_t top = 0;
    for (; top + height <= job.rows; top += height) multiply_block<height, Packs>(job, top, column);
    for (; top + 2 <= job.rows; top += 2) multiply_block<2, Packs>(job, top, column);
    if (top < job.rows) multiply_block<1, Packs>(job, top, column);
  }
  if constexpr (Packs > 1) multiply_columns<Packs / 2>(job, column);
}

inline void multiply(const Product& job) { multiply_columns<parts == 1 ? 4 : 1>(job, 0); }

/// The highest score in each column.
inline void column_maxima(const float* scores, std::size_t rows, std::size_t width, float* maxima) {
  for (std::size_t k = 0; k < width; k += lanes) {
    Pack highest = load(scores + k);
    for (std::size_t row = 1; row < rows; ++row) {
      highest = larger(load(scores + row * width + k), highest);
    }
    store(maxima + k, highest);
  }
}

/// Bit k of a row's mask says that its score k is above threshold k. The width is at most 64.
inline void exceed(const float* scores, std::size_t rows, std::size_t width,
                   const float* thresholds, std::uint64_t* masks) {
  for (std::size_t row = 0; row < rows; ++row) {
    std::uint64_t mask = 0;
    for (std::size_t k = 0; k < width; k += lanes) {
      const Pack values = load(scores + row * width + k);
      const Pack limits = load(thresholds + k);
      for (std::size_t part = 0; part < parts; ++part) {
        mask |= std::uint64_t{greater(values.part[part], limits.part[part])}
                << (k + part * native_lanes);
      }
    }
    masks[row] = mask;
  }
}

/// x = 0 and p = M⁻¹r. Returns rᵀM⁻¹r.
inline float cg_start(const CgVectors& cg, std::size_t begin, std::size_t end) {
  Pack sum = splat(0);
  for (std::size_t k = begin; k < end; k += lanes) {
    const Pack residual = load(cg.residual + k);
    const Pack direction = residual * load(cg.inverse_diagonal + k);
    store(cg.solution + k, splat(0));
    store(cg.direction + k, direction);
    sum = add_product(residual, direction, sum);
  }
  return first(total(sum));
}

/// x += αp and r −= αAp. Returns rᵀM⁻¹r.
inline float cg_advance(const CgVectors& cg, float length, std::size_t begin, std::size_t end) {
  Pack sum = splat(0);
  for (std::size_t k = begin; k < end; k += lanes) {
    add_to(cg.solution + k, splat(length), load(cg.direction + k));
    const Pack residual =
        subtract_product(splat(length), load(cg.image + k), load(cg.residual + k));
    store(cg.residual + k, residual);
    sum = add_product(residual * load(cg.inverse_diagonal + k), residual, sum);
  }
  return first(total(sum));
}

/// p = M⁻¹r + βp
inline void cg_turn(const CgVectors& cg, float beta, std::size_t begin, std::size_t end) {
  for (std::size_t k = begin; k < end; k += lanes) {
    const Pack preconditioned = load(cg.residual + k) * load(cg.inverse_diagonal + k);
    store(cg.direction + k, add_product(splat(beta), load(cg.direction + k), preconditioned));
  }
}
