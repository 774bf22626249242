// Fits SLF with fixed settings, and prints each step.
#include <iostream>
#include <swarmlf/swarmlf.hpp>

#include "toy_ratings.hpp"

int main() {
  swarmlf::SlfOptions options;
  options.rank = 8;
  options.reg = 0.5;

  const swarmlf::Ratings validation = toy_ratings(2, 1000);
  swarmlf::Control control;
  control.validation = &validation;
  control.on_progress = [](const swarmlf::Record& step) {
    for (const auto& [name, value] : step) std::cout << name << '=' << value << ' ';
    std::cout << '\n';
    return true;  // false would end the fit with its best model so far
  };

  const swarmlf::Model model = swarmlf::fit(toy_ratings(1, 10000), options, control);
  std::cout << "validation RMSE " << model.validation_error << '\n';
}
