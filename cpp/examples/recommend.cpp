// Prints the five best items that a user has not rated.
#include <exception>
#include <iostream>
#include <swarmlf/swarmlf.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: recommend MODEL USER\n";
    return 2;
  }
  const swarmlf::Model model = swarmlf::load(argv[1]);
  for (const auto& [item, score] : swarmlf::recommend(model, argv[2], {.n = 5})) {
    std::cout << item << '\t' << score << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
