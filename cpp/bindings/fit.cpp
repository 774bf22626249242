#include "swarmlf/fitting/fit.hpp"

#include <optional>
#include <string>
#include <tuple>

#include "support.hpp"

namespace swarmlf::detail::bindings {
namespace {

/// Connects a fit to Python. Ctrl-C, or an exception from the callback, cancels the fit and waits
/// in `error`, so that the caller can keep the best model before raising it.
class Session {
 public:
  Session(int threads, std::optional<Ratings> validation, bool train_on_validation,
          py::object callback)
      : threads_(threads),
        validation_(std::move(validation)),
        train_on_validation_(train_on_validation),
        callback_(std::move(callback)) {}

  Control control() {
    Control control{threads_, validation_ ? &*validation_ : nullptr, train_on_validation_};
    control.cancelled = [this] { return !proceeds([] { return true; }); };
    if (!callback_.is_none()) {
      control.on_progress = [this](const Record& record) {
        return proceeds([&] { return callback_(record).cast<bool>(); });
      };
    }
    return control;
  }

  py::object error = py::none();

 private:
  template <class Ask>
  bool proceeds(const Ask& ask) {
    const py::gil_scoped_acquire gil;
    try {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      return error.is_none() && ask();
    } catch (const py::error_already_set& raised) {
      error = raised.value();
      if (raised.trace()) PyException_SetTraceback(error.ptr(), raised.trace().ptr());
      return false;
    }
  }

  int threads_;
  std::optional<Ratings> validation_;
  bool train_on_validation_;
  py::object callback_;
};

// A trial crosses to Python as a plain tuple, which any executor can carry.
using TrialTuple = std::tuple<double, int, double, std::size_t>;

TrialTuple to_tuple(const Trial& trial) {
  return {trial.error, trial.steps, trial.seconds, static_cast<std::size_t>(trial.stop)};
}

void tell(Tuning& tuning, const std::vector<TrialTuple>& results) {
  std::vector<Trial> trials;
  trials.reserve(results.size());
  for (const auto& [error, steps, seconds, stop] : results) {
    require(stop < stop_names.size(), "a trial has an unknown stop reason");
    trials.push_back({error, steps, seconds, static_cast<Stop>(stop)});
  }
  tuning.tell(trials);
}

Study unpack(const py::buffer& buffer) {
  const std::shared_ptr<py::buffer_info> view(new py::buffer_info(buffer.request()),
                                              [](py::buffer_info* held) {
                                                const py::gil_scoped_acquire gil;
                                                delete held;
                                              });
  require(view->ndim == 1 && view->strides[0] == 1, "a packed study is a block of bytes");
  const py::gil_scoped_release release;
  return Study::unpack({static_cast<const char*>(view->ptr), static_cast<std::size_t>(view->size)},
                       view);
}

void bind_search(py::module_& module) {
  py::classh<Range>(module, "Range")
      .def(py::init<std::string, double, double, bool, bool, double>(), "name"_a, "low"_a, "high"_a,
           "logarithmic"_a = false, "whole"_a = false, "start"_a = automatic)
      .def_readonly("name", &Range::name)
      .def_readonly("low", &Range::low)
      .def_readonly("high", &Range::high)
      .def_readonly("logarithmic", &Range::logarithmic);
  py::classh<Study>(module, "Study")
      .def(py::init(&unpack))
      .def("fingerprint", &Study::fingerprint, ReleaseGil())
      .def("pack",
           [](const Study& study, const py::function& write) {
             study.pack([&](std::string_view bytes) {
               if (!bytes.empty())
                 write(py::memoryview::from_memory(bytes.data(),
                                                   static_cast<py::ssize_t>(bytes.size())));
             });
           })
      .def("run", [](const Study& study, const Settings& position, int threads) {
        return interruptible(threads, [&](const Workers& workers) {
          return to_tuple(study.run(position, workers));
        });
      });
  py::classh<Tuning>(module, "Tuning")
      .def(py::init([](const Ratings& data, const Settings& settings, Session& session) {
             const Control control = session.control();
             const py::gil_scoped_release release;
             return std::make_unique<Tuning>(data, with_settings(PslfOptions(), settings), control);
           }),
           py::keep_alive<1, 4>())
      .def(py::init([](const Ratings& data, const std::string& kind, const Settings& settings,
                       const std::vector<Range>& ranges, const Settings& search, Session& session) {
             const Control control = session.control();
             const py::gil_scoped_release release;
             return std::make_unique<Tuning>(data, AnyOptions::named(kind).with(settings), ranges,
                                             with_settings(SearchOptions(), search), control);
           }),
           py::keep_alive<1, 7>())
      .def_property_readonly("study", &Tuning::study)
      .def_property_readonly("done", &Tuning::done)
      .def_property_readonly("ranges",
                             [](const Tuning& tuning) { return tuning.search().ranges(); })
      .def("ask", [](const Tuning& tuning) { return tuning.search().ask(); })
      .def(
          "run",
          [](Tuning& tuning, const Settings& position) { return to_tuple(tuning.run(position)); },
          ReleaseGil())
      .def("tell", tell)
      .def("finish", &Tuning::finish, "at_once"_a = false, ReleaseGil());
}

}  // namespace

void bind_fit(py::module_& module) {
  py::classh<Session>(module, "Session")
      .def(py::init<int, std::optional<Ratings>, bool, py::object>(), "threads"_a, "validation"_a,
           "train_on_validation"_a, "callback"_a)
      .def_readwrite("error", &Session::error);
  module.def(
      "defaults",
      [](const std::string& kind, bool paper) { return AnyOptions::named(kind, paper).settings(); },
      "kind"_a, "paper"_a = false);
  module.def("fit", [](const Ratings& data, const std::string& kind, const Settings& settings,
                       Session& session) {
    const Control control = session.control();
    const py::gil_scoped_release release;
    return fit(data, AnyOptions::named(kind).with(settings), control);
  });
  module.def("update", [](const Model& model, const Ratings& data, Session& session) {
    const Control control = session.control();
    const py::gil_scoped_release release;
    return update(model, data, control);
  });
  bind_search(module);
}

}  // namespace swarmlf::detail::bindings
