// CRC-32 as zlib computes it, eight bytes at a time.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace swarmlf::detail {

static_assert(std::endian::native == std::endian::little,
              "files hold numbers as they lie in memory");

inline std::uint32_t crc32(std::string_view bytes, std::uint32_t so_far = 0) {
  static constexpr auto tables = [] {
    std::array<std::array<std::uint32_t, 256>, 8> result{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t bits = byte;
      for (auto& table : result) {
        for (int bit = 0; bit < 8; ++bit) bits = bits >> 1U ^ (bits & 1U) * 0xEDB88320U;
        table[byte] = bits;
      }
    }
    return result;
  }();
  std::uint32_t state = ~so_far;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), 8);
    word ^= state;
    state = 0;
#pragma GCC unroll 8
    for (std::size_t at = 0; at < 8; ++at) state ^= tables[7 - at][word >> (8 * at) & 0xFFU];
  }
  for (const char byte : bytes)
    state = state >> 8U ^ tables[0][(state ^ static_cast<std::uint8_t>(byte)) & 0xFFU];
  return ~state;
}

}  // namespace swarmlf::detail
