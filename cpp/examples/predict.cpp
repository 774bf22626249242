// Loads a model that Python or C++ saved, and predicts for lines of "user<tab>item".
#include <exception>
#include <iostream>
#include <string>
#include <swarmlf/swarmlf.hpp>

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: predict MODEL < PAIRS\n";
    return 2;
  }
  const swarmlf::Model model = swarmlf::load(argv[1]);
  std::cout.precision(17);
  std::string user;
  std::string item;
  while (std::getline(std::cin, user, '\t') && std::getline(std::cin, item)) {
    std::cout << model.predict(user, item) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
