#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "support.hpp"
#include "swarmlf/model/model_file.hpp"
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

py::array predict(const Model& model, const Indices& users, const Indices& items, int threads) {
  Array<double> predictions(users.size());
  interruptible(threads, [&](const Workers& workers) {
    model.predict(span_of(users), span_of(items), predictions, workers);
  });
  return to_numpy(predictions);
}

using OneId = std::variant<std::int64_t, std::string_view>;

std::pair<double, bool> predict_one(const Model& model, const OneId& user, const OneId& item) {
  const auto to_id = [](const auto& value) { return Id(value); };
  const Id user_id = std::visit(to_id, user);
  const Id item_id = std::visit(to_id, item);
  return {model.predict(user_id, item_id), model.sides.users.ids->find(user_id) != unknown_id &&
                                               model.sides.items.ids->find(item_id) != unknown_id};
}

py::bytes to_bytes(const Model& model) {
  std::string bytes;
  write_model(model, [&](std::string_view piece) { bytes += piece; });
  return bytes;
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

void bind_model(py::module_& module) {
  module.attr("stop_names") = stop_names;
  py::classh<Selection>(module, "Selection")
      .def(py::init<std::size_t, bool, std::optional<Indices>, Indices>(), "n"_a, "skip_rated"_a,
           "allowed"_a, "excluded"_a);
  py::classh<Model>(module, "Model")
      .def_readonly("kind", &Model::kind)
      .def_readonly("settings", &Model::settings)
      .def_readonly("tuned", &Model::tuned)
      .def_readonly("validation_error", &Model::validation_error)
      .def_property_readonly("history", [](const Model& model) { return model.history.columns; })
      .def_property_readonly(
          "stop",
          [](const Model& model) { return stop_names.at(static_cast<std::size_t>(model.stop)); })
      .def_property_readonly("rank", [](const Model& model) { return model.layout.rank; })
      .def_property_readonly("offset", [](const Model& model) { return model.scale.offset; })
      .def("ids", [](const Model& model, Side side) { return model.sides[side].ids; })
      .def("factors",
           [](const Model& model, Side side) {
             return read_only(model.factors(side)).attr("reshape")(-1, model.layout.rank);
           })
      .def("biases", [](const Model& model, Side side) { return read_only(model.biases(side)); })
      .def("predict", predict)
      .def("predict_one", predict_one)
      .def("recommend",
           [](const Model& model, const Indices& users, const Selection& selection, int threads) {
             return to_arrays(interruptible(threads, [&](const Workers& workers) {
               return recommend(model, span_of(users), selection.options(), workers);
             }));
           })
      .def("similar",
           [](const Model& model, Side side, const Indices& ids, const Selection& selection,
              int threads) {
             return to_arrays(interruptible(threads, [&](const Workers& workers) {
               return similar(model, side, span_of(ids), selection.options(), workers);
             }));
           })
      .def("save", save, ReleaseGil())
      .def(py::pickle(&to_bytes, [](const py::bytes& bytes) {
        return read_model(Array<char>::copy_of(std::string_view(bytes)));
      }));
  module.def("load", [](const std::filesystem::path& path) { return load(path); }, ReleaseGil());
  bind_newcomer(module);
}

}  // namespace swarmlf::detail::bindings
