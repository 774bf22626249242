// What the binding files share.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "gil.hpp"
#include "swarmlf/base/array.hpp"
#include "swarmlf/base/value.hpp"
#include "swarmlf/base/workers.hpp"

/// A Value is None, a bool, an int, a float or a str.
template <>
struct pybind11::detail::type_caster<swarmlf::detail::Value> {
  using Value = swarmlf::detail::Value;
  PYBIND11_TYPE_CASTER(Value, const_name("Value"));

  bool load(handle source, bool /*convert*/) {
    make_caster<Value::Variant> caster;
    if (!caster.load(source, false)) return false;
    const auto to_value = []<class Held>(const Held& held) {
      if constexpr (std::is_same_v<Held, std::monostate>)
        return Value();
      else
        return Value(held);
    };
    value = std::visit(to_value, cast_op<const Value::Variant&>(caster));
    return true;
  }

  static handle cast(const Value& source, return_value_policy policy, handle parent) {
    return make_caster<Value::Variant>::cast(source.variant(), policy, parent);
  }
};

namespace swarmlf::detail::bindings {

namespace py = pybind11;
using py::literals::operator""_a;

template <class T>
using Numpy = py::array_t<T, py::array::c_style | py::array::forcecast>;
using Indices = Numpy<std::uint32_t>;

template <class T>
std::span<const T> span_of(const Numpy<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

/// A NumPy array that shares the memory.
template <class T>
auto to_numpy(const Array<T>& array) {
  const py::capsule owner(new Array<T>(array),
                          [](void* kept) { delete static_cast<Array<T>*>(kept); });
  return py::array_t<typename Array<T>::value_type>(static_cast<py::ssize_t>(array.size()),
                                                    array.data(), owner);
}

template <class T>
py::array read_only(const Array<T>& array) {
  py::array view = to_numpy(array);
  view.attr("setflags")("write"_a = false);
  return view;
}

inline std::optional<std::filesystem::path> if_any(const std::filesystem::path& path) {
  return path.empty() ? std::nullopt : std::optional(path);
}

/// Calls `work(workers)` without the GIL. Ctrl-C raises KeyboardInterrupt out of it.
template <class Work>
auto interruptible(int threads, const Work& work) {
  const Workers workers(threads, [] {
    return with_gil([] {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      return false;
    });
  });
  const WithoutGil released;
  return work(workers);
}

void bind_ids(py::module_& module);
void bind_csv_reader(py::module_& module);
void bind_csv_cells(py::module_& module);
void bind_csv_writer(py::module_& module);
void bind_shuffle(py::module_& module);
void bind_ratings(py::module_& module);
void bind_model(py::module_& module);
void bind_features(py::module_& module);
void bind_lists(py::module_& module);
void bind_search(py::module_& module);
void bind_system(py::module_& module);
void bind_fit(py::module_& module);
void bind_internals(py::module_& module);
void bind_intervals(py::module_& module);
void bind_tables(py::module_& module);
void bind_rows(py::module_& module);

}  // namespace swarmlf::detail::bindings
