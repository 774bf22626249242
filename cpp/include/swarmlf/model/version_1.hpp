// Opens model files of version 1, which had no parts and stored every setting as a real number.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

#include "swarmlf/archive/parts.hpp"
#include "swarmlf/model/model.hpp"

namespace swarmlf::detail::version_1 {

/// Lists the parts that the file holds, and gives its arrays their present names.
inline void migrate_arrays(Reader& reader) {
  const auto list = [&](const char* part) { reader.metadata()[part_key(part)] = "1"; };
  list("objective");
  if (!reader.find("rated.starts").bytes.empty()) list("rated");
  if (!reader.find("user.prior.map").bytes.empty()) list("prior");
  for (Tensor& tensor : reader.tensors()) {
    if (tensor.name.ends_with(".prior.votes")) {
      tensor.name.replace(tensor.name.rfind('.'), std::string::npos, ".embeddings");
    }
    if (tensor.name == "tuned.generations") tensor.name = "tuned.max_generations";
  }
}

inline void restore_types(Settings& settings) {
  constexpr auto flags = std::to_array<std::string_view>(
      {"anneal", "biases", "blend", "pattern_prior", "precondition", "refit", "relative_damping",
       "robust_loss", "standardize", "user_gain"});
  constexpr auto whole_numbers = std::to_array<std::string_view>(
      {"cg_iterations", "epochs", "final_sweeps", "max_generations", "max_steps", "n_particles",
       "patience", "random_state", "rank", "search_patience", "trial_steps"});
  for (auto& [name, value] : settings) {
    const double number = value;
    if (name == "metric") {
      value = number == 0 ? "rmse" : "mae";
    } else if (name == "rank" && number == 0) {
      value = "auto";
    } else if (std::find(flags.begin(), flags.end(), name) != flags.end()) {
      value = number != 0;
    } else if (std::find(whole_numbers.begin(), whole_numbers.end(), name) != whole_numbers.end()) {
      Reader::check(std::abs(number) <= 0x1p53, name);
      value = static_cast<std::int64_t>(number);
    }
  }
}

inline void migrate_settings(Model& model) {
  Settings& settings = model.settings;
  if (model.kind == "pslf") {
    // Two other settings chose the space to search.
    const bool as_published = settings["trial_steps"] == 0 && settings["relative_damping"] == 0;
    settings["search_space"] = as_published ? "paper" : "around_start";
  }
  // An update then could leave its settings untuned, and a file does not say whether it had one.
  model.turnover = {.entries = model.tuned_entries};
  restore_types(settings);
  restore_types(model.tuned);
}

}  // namespace swarmlf::detail::version_1
