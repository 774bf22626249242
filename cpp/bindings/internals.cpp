// The swarm, the choice of instruction set, and single steps of the solvers, which tests hold
// against NumPy and benchmarks time.
#include <string>

#include "support.hpp"
#include "swarmlf/fitting/job.hpp"

namespace swarmlf::detail::bindings {
namespace {

py::object to_rows(const Matrix& matrix) {
  return to_numpy(matrix.values).attr("reshape")(-1, matrix.width);
}

class Probe {
 public:
  Probe(const Ratings& data, const std::string& kind, const Settings& settings, int threads)
      : options_(AnyOptions::named(kind).with(settings)),
        job_(data, options_.common(), {.threads = threads}),
        training_(options_.prepare(job_.problem, job_.workers, job_.log)),
        system_(training_, true) {}

  /// Copies of the state. Entries come in an order that one thread may take them in.
  py::dict state() {
    const std::span<const Entry> entries = job_.problem.tiles.of(Part::training);
    const kernels::Objective objective = training_.kernel_objective();
    const auto raw = [](const auto* values, std::size_t count) {
      return py::bytes(reinterpret_cast<const char*>(values), count * sizeof *values);
    };
    return py::dict(
        "entries"_a = raw(entries.data(), entries.size()),
        "n_users"_a = job_.problem.rows.users.end,
        "terms"_a = raw(objective.terms, training_.factors.rows()),
        "heads"_a = py::make_tuple(raw(&objective.user_head, 1), raw(&objective.item_head, 1)),
        "loss"_a = py::make_tuple(objective.loss.limit, objective.loss.slope),
        "factors"_a = to_rows(training_.factors.clone()),
        "centres"_a = to_rows(training_.centres.clone()),
        "features"_a = to_rows(job_.problem.features.clone()));
  }

  double take_sweep(double rate) { return sweep(training_, rate); }
  void train() { options_.train(training_); }
  void advance_prior() { training_.advance_prior(); }

  /// The objective, minus half its gradient, and the preconditioner.
  py::tuple linearise(float absolute, float relative) {
    const double loss = system_.linearise_loss();
    const double penalty = system_.linearise_penalty({absolute, relative});
    image_ = Matrix::unset(training_.factors.rows(), training_.factors.width);
    return py::make_tuple(loss + penalty, to_rows(system_.descent.clone()),
                          to_rows(system_.preconditioner.clone()));
  }

  /// Works on `direction` where it lies, so that timing it times the product alone.
  py::object product(const Numpy<float>& direction) {
    require(static_cast<std::size_t>(direction.size()) == image_.values.size(),
            "linearise first, and pass a direction shaped like the factors");
    system_.apply(direction.data(), image_.row(0));
    return to_rows(image_);
  }

  py::object solve(int iterations) {
    require(!image_.empty(), "linearise first");
    Matrix solution = image_.clone();
    ConjugateGradients(solution.values.size())
        .solve([this](const float* direction,
                      float* image) { return system_.apply(direction, image); },
               system_.preconditioner.row(0), system_.descent.row(0), solution.row(0),
               {iterations, 1e-7}, job_.workers);
    return to_rows(solution);
  }

 private:
  AnyOptions options_;
  Job job_;
  Training training_;
  GaussNewton system_;
  Matrix image_;
};

void bind_swarm(py::module_& module) {
  py::classh<Swarm>(module, "Swarm", "A P²SO swarm with ask and tell. rho=0 is plain PSO.")
      .def(py::init([](const Position& low, const Position& high,
                       const std::optional<Position>& max_speed, std::size_t particles, double rho,
                       double c1, double c2, std::optional<double> inertia, std::uint64_t seed) {
             Position fifth(std::min(low.size(), high.size()));
             for (std::size_t axis = 0; axis < fifth.size(); ++axis)
               fifth[axis] = (high[axis] - low[axis]) / 5;
             return Swarm({low,
                           high,
                           max_speed.value_or(fifth),
                           particles,
                           rho,
                           c1,
                           c2,
                           inertia.value_or(automatic),
                           {},
                           seed});
           }),
           "low"_a, "high"_a, py::kw_only(), "max_velocity"_a = py::none(), "n_particles"_a = 10,
           "rho"_a = 0.0, "c1"_a = 2.0, "c2"_a = 2.0, "inertia"_a = py::none(),
           "random_state"_a = 0)
      .def("ask", [](const Swarm& swarm) { return py::array(py::cast(swarm.ask())); })
      .def(
          "tell", [](Swarm& swarm, const Numpy<double>& fitness) { swarm.tell(span_of(fitness)); },
          "fitness"_a)
      .def_property_readonly(
          "velocities", [](const Swarm& swarm) { return py::array(py::cast(swarm.velocities())); })
      .def_property_readonly(
          "best_position",
          [](const Swarm& swarm) { return py::array(py::cast(swarm.best_position())); })
      .def_property_readonly("best_fitness", &Swarm::best_fitness);
}

}  // namespace

void bind_internals(py::module_& module) {
  bind_swarm(module);
  module.def("instruction_sets", [] {
    py::list names;
    for (const kernels::InstructionSet& set : kernels::instruction_sets()) names.append(set.name);
    return names;
  });
  module.def("instruction_set", [] { return kernels::instruction_set().load()->name; });
  module.def("use_instruction_set", [](const std::string& name) {
    kernels::instruction_set() = kernels::find_instruction_set(name);
  });
  py::classh<Probe>(module, "Probe")
      .def(py::init<const Ratings&, const std::string&, const Settings&, int>())
      .def("state", &Probe::state)
      .def("sweep", &Probe::take_sweep, ReleaseGil())
      .def("train", &Probe::train, ReleaseGil())
      .def("advance_prior", &Probe::advance_prior, ReleaseGil())
      .def("linearise", &Probe::linearise)
      .def("product", &Probe::product)
      .def("solve", &Probe::solve);
}

}  // namespace swarmlf::detail::bindings
