// What the binding files share.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "swarmlf/base/array.hpp"
#include "swarmlf/base/workers.hpp"

namespace swarmlf::detail::bindings {

namespace py = pybind11;
using py::literals::operator""_a;

template <class T>
using Numpy = py::array_t<T, py::array::c_style | py::array::forcecast>;
using Indices = Numpy<std::uint32_t>;
using ReleaseGil = py::call_guard<py::gil_scoped_release>;

template <class T>
std::span<const T> span_of(const Numpy<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

/// A NumPy array that shares the memory.
template <class T>
py::array_t<T> to_numpy(const Array<T>& array) {
  const py::capsule owner(new Array<T>(array),
                          [](void* kept) { delete static_cast<Array<T>*>(kept); });
  return py::array_t<T>(static_cast<py::ssize_t>(array.size()), array.data(), owner);
}

template <class T>
py::array_t<T> read_only(const Array<T>& array) {
  py::array_t<T> view = to_numpy(array);
  view.attr("setflags")("write"_a = false);
  return view;
}

/// Calls `work(workers)` without the GIL. Ctrl-C raises KeyboardInterrupt out of it.
template <class Work>
auto interruptible(int threads, const Work& work) {
  const Workers workers(threads, [] {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    return false;
  });
  const py::gil_scoped_release release;
  return work(workers);
}

void bind_ids(py::module_& module);
void bind_ratings(py::module_& module);
void bind_model(py::module_& module);
void bind_fit(py::module_& module);
void bind_internals(py::module_& module);
void bind_rows(py::module_& module);

}  // namespace swarmlf::detail::bindings
