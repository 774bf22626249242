#pragma once
#include "swarmlf/fitting/fit.hpp"
namespace swarmlf::detail {
struct UpdateOptions {
  bool forget = false;
  Settings settings = {};
};
inline Model update(const Model& model, const Ratings& data, const Control& control = {},
                    const UpdateOptions& how = {}) {
  return fit(data, AnyOptions::of(model).with(how.settings), control);
}
}  // namespace swarmlf::detail
