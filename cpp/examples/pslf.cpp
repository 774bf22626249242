// Lets PSLF search for its settings, and saves a model that Python can load.
#include <iostream>
#include <swarmlf/swarmlf.hpp>

#include "toy_ratings.hpp"

int main() {
  const swarmlf::Model model = swarmlf::fit(toy_ratings(1, 10000), swarmlf::PslfOptions());
  for (const auto& [name, value] : model.tuned) std::cout << name << " = " << value << '\n';
  std::cout << "validation RMSE " << model.validation_error << '\n';
  swarmlf::save(model, "pslf.swarmlf");
}
