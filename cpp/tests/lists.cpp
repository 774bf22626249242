// The ranking model, through a Ranker.
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "harness.hpp"
#include "support.hpp"

namespace testing {
namespace {

using namespace swarmlf::detail;

constexpr int group_size = 12;

/// Even users have some of the first group of items, and odd users some of the second.
Ratings two_groups(std::uint64_t seed) {
  Random random(seed, Stream::shuffle);
  std::vector<int> users;
  std::vector<int> items;
  for (int user = 0; user < 300; ++user) {
    for (int item = 0; item < group_size; ++item) {
      if (random.below(3) != 0) continue;
      users.push_back(user);
      items.push_back(user % 2 * group_size + item);
    }
  }
  return {users, items};
}

/// With little work, so that emulators and sanitizers get through it.
Model fit_ranker(const Control& control = {}) {
  RankerOptions options;
  options.rank = 2;
  options.n_particles = 2;
  options.max_generations = 1;
  return fit_model(two_groups(1), options, control);
}

void groups_are_offered_their_own_items() {
  on_every_instruction_set([&](const std::string& set) {
    const Model model = from_file(to_file(fit_ranker()));
    for (const Recommendation& one : recommend(model, 7, {.n = 3})) {
      expect(std::stoi(one.item) >= group_size, set);
      expect(explain(model, 7, one.item).at(0).score > 0, set);
    }
    const std::array first{model.sides.items.ids->find(0)};
    const Ranking list = Newcomer(model, Side::users, first).recommend({.n = 3});
    expect(std::stoi(first_list(model, list).at(2).item) < group_size, set);
    const RankingMetrics metrics = evaluate_ranking(model, two_groups(2));
    expect(metrics.ndcg > 1.3 * metrics.popular.ndcg, set);
    expect_error("predicts no values", [&] { return model.predict(7, 0); });
  });
}

void threads_and_packing_change_no_bit() {
  const auto unpacked = [](Master& master) {
    std::string bytes;
    master.study()->pack([&](std::string_view piece) { bytes += piece; });
    const auto study = unpack_study(bytes, nullptr);
    for (const Settings& position : master.search().ask()) {
      expect(study->run(position, 1).error == master.run_here(position).error, "a trial differs");
    }
    master.run();
  };
  const Model one = fit_ranker({.threads = 1});
  const Model three = fit_ranker({.threads = 3, .conduct = unpacked});
  expect(same(one.relevance->vectors.values, three.relevance->vectors.values) &&
             same(one.relevance->link_weights, three.relevance->link_weights),
         "the models differ");
}

}  // namespace

std::vector<Test> list_tests() {
  return {{"groups are offered their own items", groups_are_offered_their_own_items},
          {"threads and packing change no bit", threads_and_packing_change_no_bit}};
}

}  // namespace testing
