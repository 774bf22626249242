// The parts of the sampler.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "harness.hpp"
#include "support.hpp"
#include "swarmlf/data/row_lists.hpp"

namespace testing {
namespace {

using namespace swarmlf::detail;

void row_lists_hold_each_rows_entries_in_order() {
  constexpr std::size_t users = 7;
  constexpr std::size_t rows = 13;  // the last has no entries
  constexpr std::size_t count = 20000;
  Tiles tiles{.entries = Array<Entry>(count),
              .starts = Array<std::uint64_t>::copy_of({{0, count - 500, count}}),
              .bands = 1,
              .columns = 1};
  Random random(0, Stream::sketch);
  for (Entry& entry : tiles.entries) {
    entry = {.user = static_cast<std::uint32_t>(random.below(users)),
             .item = static_cast<std::uint32_t>(users + random.below(rows - users - 1)),
             .value = static_cast<float>(random.uniform())};
  }
  const RowLists lists(tiles, rows, 2);
  for (const Part part : {Part::training, Part::validation, Part::all}) {
    for (std::size_t row = 0; row < rows; ++row) {
      std::vector<std::uint32_t> partners;
      std::vector<float> values;
      for (const Entry& entry : tiles.of(part)) {
        if (entry.user != row && entry.item != row) continue;
        partners.push_back(entry.user == row ? entry.item : entry.user);
        values.push_back(entry.value);
      }
      expect(std::ranges::equal(lists.of(row, part).partners, partners), "the partners differ");
      expect(std::ranges::equal(lists.of(row, part).values, values), "the values differ");
    }
  }
}

}  // namespace

std::vector<Test> sampling_tests() {
  return {
      {"row lists hold each row's entries in order", row_lists_hold_each_rows_entries_in_order}};
}

}  // namespace testing
