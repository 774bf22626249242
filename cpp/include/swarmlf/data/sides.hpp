// Users and items are treated alike wherever they can be.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "swarmlf/archive/archive.hpp"
#include "swarmlf/kernels/arguments.hpp"

namespace swarmlf::detail {

enum class Side : std::uint8_t { users, items };

inline constexpr std::array<Side, 2> both_sides{Side::users, Side::items};

constexpr Side other(Side side) { return side == Side::users ? Side::items : Side::users; }

inline std::string name_of(Side side) { return side == Side::users ? "user" : "item"; }

constexpr std::uint32_t row_of(const Entry& entry, Side side) {
  return side == Side::users ? entry.user : entry.item;
}

template <class T>
struct PerSide {
  T users{};
  T items{};

  T& operator[](Side side) { return side == Side::users ? users : items; }
  const T& operator[](Side side) const { return side == Side::users ? users : items; }
};

template <class Archive, class T>
void transfer(const Fields<Archive>& field, PerSide<T>& both) {
  for (const Side side : both_sides) field(name_of(side), both[side]);
}

}  // namespace swarmlf::detail
