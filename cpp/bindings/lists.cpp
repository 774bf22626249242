// Recommendations, neighbours and newcomers.
#include <optional>

#include "support.hpp"
#include "swarmlf/model/newcomer.hpp"

namespace swarmlf::detail::bindings {
namespace {

/// RankOptions, with the arrays that it points into.
struct Selection {
  std::size_t n;
  bool skip_rated;
  std::optional<Indices> allowed;
  Indices excluded;

  [[nodiscard]] RankOptions options() const {
    return {n, skip_rated, allowed ? std::optional(span_of(*allowed)) : std::nullopt,
            span_of(excluded)};
  }
};

py::tuple to_arrays(const Ranking& ranking) {
  const auto rows = [&](const auto& values) {
    return to_numpy(values).attr("reshape")(-1, ranking.n);
  };
  return py::make_tuple(rows(ranking.indices), rows(ranking.scores));
}

void bind_newcomer(py::module_& module) {
  py::classh<Newcomer>(module, "Newcomer")
      .def(py::init([](const Model& model, Side side, const Indices& partners,
                       const Numpy<double>& values) {
             return interruptible(1, [&](const Workers&) {
               return Newcomer(model, side, span_of(partners), span_of(values));
             });
           }),
           py::keep_alive<1, 2>())
      .def_property_readonly("known_entries", &Newcomer::known_entries)
      .def("predict",
           [](const Newcomer& newcomer, const Indices& partners) {
             Array<double> predictions(partners.size());
             std::transform(partners.data(), partners.data() + partners.size(), predictions.begin(),
                            [&](std::uint32_t partner) { return newcomer.predict(partner); });
             return to_numpy(predictions);
           })
      .def("recommend", [](const Newcomer& newcomer, const Selection& selection) {
        return to_arrays(interruptible(
            1, [&](const Workers&) { return newcomer.recommend(selection.options()); }));
      });
}

}  // namespace

void bind_lists(py::module_& module) {
  py::classh<Selection>(module, "Selection")
      .def(py::init<std::size_t, bool, std::optional<Indices>, Indices>(), "n"_a, "skip_rated"_a,
           "allowed"_a, "excluded"_a);
  module.def("recommend",
             [](const Model& model, const Indices& users, const Selection& selection, int threads) {
               return to_arrays(interruptible(threads, [&](const Workers& workers) {
                 return recommend(model, span_of(users), selection.options(), workers);
               }));
             });
  module.def("similar", [](const Model& model, Side side, const Indices& ids,
                           const Selection& selection, int threads) {
    return to_arrays(interruptible(threads, [&](const Workers& workers) {
      return similar(model, side, span_of(ids), selection.options(), workers);
    }));
  });
  bind_newcomer(module);
}

}  // namespace swarmlf::detail::bindings
