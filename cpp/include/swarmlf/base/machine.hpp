// What this process may use: cores and memory, after affinity, container quotas and ulimit.
#pragma once

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <string>
#include <thread>

#include "swarmlf/base/errors.hpp"

namespace swarmlf::detail {

/// The number at `position` in a small system file; infinite if absent, "max" or negative.
inline double system_number(const char* path, int position = 0) {
  std::ifstream file(path);
  double value = -1;
  for (int index = 0; index <= position; ++index) file >> value;
  return file && value >= 0 ? value : std::numeric_limits<double>::infinity();
}

inline double cpu_quota() {
  const auto ratio = [](double quota, double period) {
    return std::isfinite(period) ? quota / period : period;
  };
  return std::min(
      ratio(system_number("/sys/fs/cgroup/cpu.max"), system_number("/sys/fs/cgroup/cpu.max", 1)),
      ratio(system_number("/sys/fs/cgroup/cpu/cpu.cfs_quota_us"),
            system_number("/sys/fs/cgroup/cpu/cpu.cfs_period_us")));
}

/// Cores allowed by affinity, a container's quota and OMP_NUM_THREADS.
inline int available_cores() {
  static const double quota = std::ceil(cpu_quota());
#ifdef __linux__
  cpu_set_t allowed;
  double cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : static_cast<int>(std::thread::hardware_concurrency());
#else
  double cores = std::thread::hardware_concurrency();
#endif
  if (const char* asked = std::getenv("OMP_NUM_THREADS")) {
    const double limit = std::strtod(asked, nullptr);
    if (limit >= 1) cores = std::min(cores, limit);
  }
  return static_cast<int>(std::max(1.0, std::min(cores, quota)));
}

/// Refuses work that cannot fit. With overcommit the allocations would succeed, and the kernel
/// would kill the process later.
inline void require_memory(double bytes, const std::string& purpose) {
  constexpr double megabyte = 1 << 20;
  if (bytes < 16 * megabyte) return;
  const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
  const auto used = [page](int field) {
    const double pages = system_number("/proc/self/statm", field);
    return std::isfinite(pages) ? pages * page : 0.0;
  };
  double room = std::min({static_cast<double>(sysconf(_SC_PHYS_PAGES)) * page,
                          system_number("/sys/fs/cgroup/memory.max"),
                          system_number("/sys/fs/cgroup/memory/memory.limit_in_bytes")}) -
                used(1);
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    room = std::min(room, static_cast<double>(limit.rlim_cur) - used(0));
  }
  if (bytes > room) {
    const auto text = [](double size) { return std::to_string(std::llround(size / megabyte)); };
    throw OutOfMemory("not enough memory: " + purpose + " needs about " + text(bytes) +
                      " MB, and this process can have " + text(std::max(room, 0.0)) + " MB more");
  }
}

}  // namespace swarmlf::detail
