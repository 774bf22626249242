// The machine's limits, and writing files whole.
#include <filesystem>

#include "support.hpp"
#include "swarmlf/archive/disk.hpp"

namespace swarmlf::detail::bindings {

void bind_system(py::module_& module) {
  module.attr("has_openmp") = has_openmp;
  module.def("available_cores", available_cores);
  module.def("place_cpus", place_cpus);
  module.def("default_threads", default_threads);
  module.def("spare_memory", spare_memory);
  module.def("group_limits", [](const std::filesystem::path& root) {
    const GroupLimits limits = GroupLimits::read(root);
    return py::make_tuple(limits.cores, limits.bytes);
  });
  module.def(
      "start_team",
      [](int threads) {
        Workers(threads).for_each(static_cast<std::size_t>(threads), [](std::size_t) {});
      },
      ReleaseGil());
  module.def("release_threads", release_threads);
  py::classh<OutputFile>(module, "OutputFile")
      .def(py::init([](const std::filesystem::path& path) {
        const WithoutGil released;  // a pipe opens only once it has a reader
        return std::make_unique<OutputFile>(path);
      }))
      .def_property_readonly("descriptor", &OutputFile::descriptor)
      .def("commit", &OutputFile::commit, ReleaseGil())
      .def("close", &OutputFile::close);
}

}  // namespace swarmlf::detail::bindings
