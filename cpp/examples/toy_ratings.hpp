// Stands in for your own data.
#pragma once

#include <cmath>
#include <random>
#include <swarmlf/swarmlf.hpp>
#include <vector>

inline swarmlf::Ratings toy_ratings(unsigned seed, int count) {
  std::mt19937 random(seed);
  std::normal_distribution noise(0.0, 0.2);
  std::vector<int> users;
  std::vector<int> items;
  std::vector<double> values;
  for (int entry = 0; entry < count; ++entry) {
    const int user = users.emplace_back(random() % 300);
    const int item = items.emplace_back(random() % 200);
    values.push_back(3 + 2 * std::sin(user) * std::cos(item) + noise(random));
  }
  return {users, items, values};
}
