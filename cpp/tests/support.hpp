// What the tests and the fuzzer share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <swarmlf/swarmlf.hpp>

namespace testing {

/// Calls `check(name)` with each instruction set of this processor in use, fastest first.
template <class Check>
void on_every_instruction_set(const Check& check) {
  const auto* usual = swarmlf::detail::kernels::instruction_set().load();
  for (const auto& set : swarmlf::detail::kernels::instruction_sets()) {
    swarmlf::detail::kernels::instruction_set() = &set;
    check(std::string(set.name));
  }
  swarmlf::detail::kernels::instruction_set() = usual;
}

template <class Values>
bool same(const Values& left, const Values& right) {
  return std::equal(left.begin(), left.end(), right.begin(), right.end());
}

inline std::string to_file(const swarmlf::Model& model, bool include_rated = true) {
  std::string file;
  swarmlf::detail::write_model(
      model, [&](std::string_view piece) { file += piece; }, include_rated);
  return file;
}

inline swarmlf::Model from_file(std::string_view file) {
  return swarmlf::detail::read_model(swarmlf::Array<char>::copy_of(file));
}

/// Does what the forger of a file would.
inline void repair_checksum(std::span<char> file) {
  if (file.size() < 4) return;
  const std::uint32_t checksum = swarmlf::detail::crc32({file.data(), file.size() - 4});
  std::memcpy(file.last(4).data(), &checksum, 4);
}

}  // namespace testing
