// Stochastic sweeps. Each returns the sum of the squared residuals that it met.

struct HeadPacks {
  Pack is_free;
  Pack is_factor;
  Pack penalty;
};

[[gnu::always_inline]] inline HeadPacks load(const Head& head) {
  return {load(head.is_free.data()), load(head.is_factor.data()), load(head.penalty.data())};
}

/// The penalty per entry on a row's first lanes.
[[gnu::always_inline]] inline Pack head_penalty(const HeadPacks& head, const RowTerm& term) {
  return add_product(splat(term.penalty), head.is_factor, splat(term.inverse_count) * head.penalty);
}

[[gnu::always_inline]] inline Pack clamp(const Pack& residual, const Pack& limit) {
  return larger(smaller(residual, limit), splat(0) - limit);
}

/// A row's distance from the point that its penalty shrinks it towards.
[[gnu::always_inline]] inline Pack off_centre(const Pack& row, const float* centres, std::size_t at) {
  return centres != nullptr ? row - load(centres + at) : row;
}

template <bool Centred>
struct Sgd {
  template <std::size_t Width>
  static double run(Entries entries, const Objective& objective, float learning_rate) {
    const std::size_t width = Width != 0 ? Width : objective.width;
    float* const factors = objective.factors;
    const float* const centres = objective.centres;
    const RowTerm* const terms = objective.terms;
    const HeadPacks user_head = load(objective.user_head);
    const HeadPacks item_head = load(objective.item_head);
    const Pack limit = splat(objective.loss.limit);
    const Pack slope = splat(objective.loss.slope);
    const Pack rate = splat(learning_rate);
    Pack squares = splat(0);

    for (const Entry& entry : entries) {
      const std::size_t user_at = entry.user * width;
      const std::size_t item_at = entry.item * width;
      float* const user = factors + user_at;
      float* const item = factors + item_at;
      const RowTerm& user_term = terms[entry.user];
      const RowTerm& item_term = terms[entry.item];

      // What does not wait for the residual comes first, to keep the dependent chain short.
      const Pack user_rate = rate * splat(user_term.step);
      const Pack item_rate = rate * splat(item_term.step);
      const Pack weight = slope * splat(user_term.weight);
      const Pack user_decay = user_rate * splat(user_term.penalty);
      const Pack item_decay = item_rate * splat(item_term.penalty);
      // A bias can have a penalty so strong that a full step would overshoot its centre.
      const Pack user_head_decay = smaller(user_rate * head_penalty(user_head, user_term), splat(1));
      const Pack item_head_decay = smaller(item_rate * head_penalty(item_head, item_term), splat(1));

      const Pack residual = splat(entry.value) - total(row_products(user, item, width));
      squares = add_product(residual, residual, squares);
      const Pack pull = clamp(residual, limit);
      const Pack user_pull = pull * (weight * user_rate);
      const Pack item_pull = pull * (weight * item_rate);

      // PLFA eq. 4: both rows move from their values before the step.
#pragma GCC unroll 8
      for (std::size_t k = 0; k < width; k += lanes) {
        const Pack p = load(user + k);
        const Pack q = load(item + k);
        const Pack p_shrunk = subtract_product(k == 0 ? user_head_decay : user_decay,
                                               Centred ? p - load(centres + user_at + k) : p, p);
        const Pack q_shrunk = subtract_product(k == 0 ? item_head_decay : item_decay,
                                               Centred ? q - load(centres + item_at + k) : q, q);
        store(user + k, add_product(user_pull, k == 0 ? q * user_head.is_free : q, p_shrunk));
        store(item + k, add_product(item_pull, k == 0 ? p * item_head.is_free : p, q_shrunk));
      }
    }
    return first(squares);
  }
};

inline double sgd(Entries entries, const Objective& objective, float rate) {
  return objective.centres != nullptr
             ? by_width<Sgd<true>>(objective.width, entries, objective, rate)
             : by_width<Sgd<false>>(objective.width, entries, objective, rate);
}

/// Adam's update of one row, with the corrections for the steps that this row has taken.
class AdamRow {
 public:
  [[gnu::always_inline]] AdamRow(const AdamState& state, std::size_t row)
      : state_(state),
        rate_(state.rate / (1 - advance(state.decayed[2 * row], state.beta1))),
        correction_(1 / (1 - advance(state.decayed[2 * row + 1], state.beta2))) {}

  [[nodiscard, gnu::always_inline]] Pack moved(const Pack& row, const Pack& descent,
                                               std::size_t at) const {
    const Pack mean = add_product(splat(state_.beta1), load(state_.first_moments + at),
                                  splat(1 - state_.beta1) * descent);
    const Pack square = add_product(splat(state_.beta2), load(state_.second_moments + at),
                                    splat(1 - state_.beta2) * descent * descent);
    store(state_.first_moments + at, mean);
    store(state_.second_moments + at, square);
    const Pack size = square_root(square * splat(correction_)) + splat(state_.epsilon);
    return add_product(splat(rate_), mean / size, row);
  }

 private:
  static float advance(float& power, float beta) { return power *= beta; }

  const AdamState& state_;
  float rate_;
  float correction_;
};

inline double adam(Entries entries, const Objective& objective, const AdamState& state) {
  const std::size_t width = objective.width;
  const HeadPacks user_head = load(objective.user_head);
  const HeadPacks item_head = load(objective.item_head);
  Pack squares = splat(0);
  for (const Entry& entry : entries) {
    const std::size_t user_at = entry.user * width;
    const std::size_t item_at = entry.item * width;
    float* const user = objective.factors + user_at;
    float* const item = objective.factors + item_at;
    const RowTerm& user_term = objective.terms[entry.user];
    const RowTerm& item_term = objective.terms[entry.item];
    const AdamRow user_row(state, entry.user);
    const AdamRow item_row(state, entry.item);

    const Pack residual = splat(entry.value) - total(row_products(user, item, width));
    squares = add_product(residual, residual, squares);
    const Pack pull = clamp(residual, splat(objective.loss.limit)) *
                      splat(objective.loss.slope * user_term.weight);
    for (std::size_t k = 0; k < width; k += lanes) {
      const Pack p = load(user + k);
      const Pack q = load(item + k);
      const Pack user_descent = subtract_product(
          k == 0 ? head_penalty(user_head, user_term) : splat(user_term.penalty),
          off_centre(p, objective.centres, user_at + k), pull * (k == 0 ? q * user_head.is_free : q));
      const Pack item_descent = subtract_product(
          k == 0 ? head_penalty(item_head, item_term) : splat(item_term.penalty),
          off_centre(q, objective.centres, item_at + k), pull * (k == 0 ? p * item_head.is_free : p));
      store(user + k, user_row.moved(p, user_descent, user_at + k));
      store(item + k, item_row.moved(q, item_descent, item_at + k));
    }
  }
  return first(squares);
}
