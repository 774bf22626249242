#include <filesystem>
#include <string>
#include <string_view>

#include "support.hpp"

namespace swarmlf::detail::bindings {
namespace {

void translate_errors(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(std::move(thrown));
  } catch (const std::filesystem::filesystem_error& error) {
    const bool is_scratch = std::string_view(error.what()).find("TMPDIR") != std::string_view::npos;
    const std::string advice = is_scratch ? " for a scratch file; set TMPDIR to move it" : "";
    py::set_error(PyExc_OSError,
                  py::make_tuple(error.code().value(), error.code().message() + advice,
                                 py::str(py::cast(error.path1()))));
  }
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  py::register_local_exception_translator(translate_errors);
  py::register_local_exception<Cancelled>(module, "Cancelled", PyExc_RuntimeError);
  module.attr("version") = SWARMLF_VERSION;
  bind_system(module);
  bind_ids(module);
  bind_csv_reader(module);
  bind_csv_cells(module);
  bind_csv_writer(module);
  bind_shuffle(module);
  bind_ratings(module);
  bind_model(module);
  bind_features(module);
  bind_lists(module);
  bind_search(module);
  bind_fit(module);
  bind_internals(module);
  bind_intervals(module);
  bind_rows(module);
  bind_tables(module);
}

}  // namespace swarmlf::detail::bindings
