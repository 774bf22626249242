#include <iostream>
#include <string>
#include <swarmlf/swarmlf.hpp>
#include <vector>

int main() {
  const std::vector<std::string> users{"ann", "ann", "bob", "bob", "cy", "cy"};
  const std::vector<int> items{1, 2, 1, 3, 2, 3};
  const std::vector<double> values{5, 3, 4, 1, 4, 2};

  const swarmlf::Model model = swarmlf::fit(swarmlf::Ratings(users, items, values));  // PLFA
  std::cout << model.predict("ann", 3) << '\n';
}
