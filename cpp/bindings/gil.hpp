// The GIL, safe in daemon threads. Before Python 3.14, a thread that asks for it while the
// interpreter exits is unwound, which aborts the process if C++ frames are in the way. Such a
// thread waits here instead, until the process ends.
#pragma once

#include <pybind11/pybind11.h>
#include <unistd.h>

#include <exception>

namespace swarmlf::detail::bindings {

/// Calls `enter`, which may ask for the GIL.
template <class Enter>
auto outliving_python(const Enter& enter) {
  try {
    return enter();
  } catch (const std::exception&) {
    throw;
  } catch (...) {
    while (true) pause();
  }
}

class WithoutGil {
 public:
  WithoutGil() : thread_(PyEval_SaveThread()) {}
  ~WithoutGil() {  // NOLINT(bugprone-exception-escape)
    outliving_python([this] { PyEval_RestoreThread(thread_); });
  }
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

 private:
  PyThreadState* thread_;
};

/// Calls `work`, which may run Python code, with the GIL.
template <class Work>
auto with_gil(const Work& work) {
  struct Held {
    PyGILState_STATE before = outliving_python(PyGILState_Ensure);
    ~Held() { PyGILState_Release(before); }
  } const held;
  return outliving_python(work);
}

using ReleaseGil = pybind11::call_guard<WithoutGil>;

}  // namespace swarmlf::detail::bindings
