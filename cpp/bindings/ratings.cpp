#include "swarmlf/data/ratings.hpp"

#include <pybind11/native_enum.h>

#include "support.hpp"

namespace swarmlf::detail::bindings {
namespace {

template <class Value>
py::tuple assemble(const IdColumn& users, const IdColumn& items, const Numpy<Value>& values,
                   Duplicates duplicates) {
  Dropped dropped;
  Ratings ratings = interruptible(0, [&](const Workers& workers) {
    return Ratings({users, items}, Ratings::to_doubles(span_of(values), workers), duplicates,
                   &dropped, workers);
  });
  return py::make_tuple(
      std::move(ratings), dropped.unknown, dropped.repeats,
      py::array_t<std::size_t>(static_cast<py::ssize_t>(dropped.kept.size()), dropped.kept.data()));
}

}  // namespace

void bind_ratings(py::module_& module) {
  py::native_enum<Side>(module, "Side", "enum.Enum")
      .value("users", Side::users)
      .value("items", Side::items)
      .finalize();
  py::native_enum<Duplicates>(module, "Duplicates", "enum.Enum")
      .value("last", Duplicates::last)
      .value("first", Duplicates::first)
      .value("mean", Duplicates::mean)
      .value("error", Duplicates::error)
      .finalize();
  py::classh<Ratings>(module, "Ratings")
      .def("__len__", &Ratings::size)
      .def("ids", &Ratings::ids)
      .def_property_readonly("values",
                             [](const Ratings& ratings) { return read_only(ratings.values()); })
      .def("take", [](const Ratings& ratings, const Numpy<std::int64_t>& positions) {
        return interruptible(
            0, [&](const Workers& workers) { return ratings.take(span_of(positions), workers); });
      });
  module.def("assemble", assemble<float>, "users"_a, "items"_a, "values"_a.noconvert(),
             "duplicates"_a);
  module.def("assemble", assemble<double>, "users"_a, "items"_a, "values"_a, "duplicates"_a);
}

}  // namespace swarmlf::detail::bindings
