// Ids and their indices. An id is its text: 7 and "7" are one id, and "007" is another.
#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "swarmlf/archive/archive.hpp"
#include "swarmlf/base/array.hpp"
#include "swarmlf/base/errors.hpp"
#include "swarmlf/base/random.hpp"
#include "swarmlf/base/workers.hpp"

namespace swarmlf::detail {

inline constexpr std::uint32_t unknown_id = std::numeric_limits<std::uint32_t>::max();

/// An integer or a piece of text, ready to be looked up. It borrows the text.
class Id {
 public:
  template <std::integral Integer>
  Id(Integer number) : key_(static_cast<std::uint64_t>(number)) {  // NOLINT(*-explicit-*)
    if constexpr (std::unsigned_integral<Integer> && sizeof(Integer) == 8) {
      if (number >> 63U != 0) kind_ = large_integer;
    }
  }

  template <std::convertible_to<std::string_view> Text>
  Id(const Text& text) : text_(text) {  // NOLINT(*-explicit-*)
    if (!parse_integer()) digest();
  }

  /// Whether it is the plain spelling of a signed 64-bit integer.
  [[nodiscard]] bool is_integer() const { return kind_ == integer; }
  [[nodiscard]] std::int64_t number() const { return static_cast<std::int64_t>(key_); }

  [[nodiscard]] std::string text() const {
    if (kind_ == integer) return std::to_string(number());
    return kind_ == large_integer ? std::to_string(key_) : std::string(text_);
  }

 private:
  friend class IdTable;

  // The other kinds are lengths of text up to 16. Such text fits in the key and the tail, so a
  // lookup touches nothing but its slot.
  static constexpr std::uint32_t long_text = 17;
  static constexpr std::uint32_t integer = 18;
  static constexpr std::uint32_t large_integer = 19;

  bool parse_integer() {
    if (text_.empty() || text_.size() > 20 || text_[0] > '9') return false;
    const bool negative = text_[0] == '-';
    const std::string_view digits = text_.substr(negative ? 1 : 0);
    if (digits.empty() || (digits[0] == '0' && text_.size() > 1)) return false;
    std::uint64_t size = 0;
    const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), size);
    if (error != std::errc() || stop != digits.data() + digits.size()) return false;
    if (negative && size > std::uint64_t{1} << 63U) return false;
    key_ = negative ? 0 - size : size;
    kind_ = !negative && size >> 63U != 0 ? large_integer : integer;
    return true;
  }

  void digest() {
    const std::size_t size = text_.size();
    const auto word = [this]<class Word>(Word bits, std::size_t at) {
      std::memcpy(&bits, text_.data() + at, sizeof bits);
      return std::uint64_t{bits};
    };
    kind_ = static_cast<std::uint32_t>(std::min<std::size_t>(size, long_text));
    if (size > 16) {
      key_ = size;
      for (std::size_t at = 0; at < size; at += 8) {
        key_ = scramble(key_ ^ word(std::uint64_t{}, std::min(at, size - 8)));
      }
    } else if (size > 8) {
      tail_ = word(std::uint64_t{}, size - 8);
      key_ = word(std::uint64_t{}, 0) ^ scramble(tail_);
    } else if (size >= 4) {
      key_ = word(std::uint32_t{}, 0) | word(std::uint32_t{}, size - 4) << 32U;
    } else {
      for (std::size_t at = 0; at < size; ++at) key_ = key_ << 8U | word(std::uint8_t{}, at);
    }
  }

  std::uint64_t key_ = 0;
  std::uint64_t tail_ = 0;
  std::uint32_t kind_ = integer;
  std::string_view text_;
};

/// Numbers ids in the order of their first appearance. Memory follows the distinct ids.
class IdTable {
 public:
  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  [[nodiscard]] bool all_integers() const { return all_integers_; }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard]] const std::vector<std::uint64_t>& ends() const { return ends_; }

  [[nodiscard]] std::string_view text(std::size_t index) const {
    const std::size_t begin = index == 0 ? 0 : ends_[index - 1];
    return {bytes_.data() + begin, ends_[index] - begin};
  }

  /// The id's index, or `unknown_id`.
  [[nodiscard]] std::uint32_t find(const Id& id) const { return slots_[probe(id)].index; }

  std::uint32_t insert(const Id& id) {
    Slot& slot = slots_[probe(id)];
    if (slot.index != unknown_id) return slot.index;
    require(size() < max_ids, "too many distinct ids: the limit is 2,147,483,646 a side");
    const auto index = static_cast<std::uint32_t>(size());
    bytes_ += id.text();
    ends_.push_back(bytes_.size());
    all_integers_ = all_integers_ && id.is_integer();
    slot = {id.key_, id.tail_, id.kind_, index};
    // Small tables stay emptier, because a collision costs a mispredicted branch.
    if (size() * (slots_.size() <= 1U << 18U ? 4 : 2) > slots_.size()) grow();
    return index;
  }

  /// Looks up `ids[0]`, `ids[1]` and so on, each of which converts to an Id.
  template <class Ids>
  void find_all(const Ids& ids, std::span<std::uint32_t> indices, const Workers& workers) const {
    find_from(ids, 0, indices, workers);
  }

  template <class Ids>
  void insert_all(const Ids& ids, std::span<std::uint32_t> indices, const Workers& workers) {
    // Most ids have been seen before, so a batch is looked up on all threads and only the
    // misses are inserted, in order.
    const std::size_t batch = 4 * entry_grain * workers.threads();
    for (std::size_t begin = 0; begin < indices.size(); begin += batch) {
      const auto part = indices.subspan(begin, std::min(batch, indices.size() - begin));
      find_from(ids, begin, part, workers);
      for (std::size_t at = 0; at < part.size(); ++at) {
        if (part[at] == unknown_id) part[at] = insert(ids[begin + at]);
      }
    }
  }

 private:
  struct Slot {
    std::uint64_t key = 0;
    std::uint64_t tail = 0;
    std::uint32_t kind = 0;
    std::uint32_t index = unknown_id;
  };

  [[nodiscard]] std::size_t home(std::uint64_t key) const {
    return ((key ^ key >> 32U) * golden_ratio) >> shift_;
  }

  [[nodiscard, gnu::always_inline]] std::size_t probe(const Id& id) const {
    for (std::size_t at = home(id.key_);; at = (at + 1) & (slots_.size() - 1)) {
      const Slot& slot = slots_[at];
      if (slot.index == unknown_id ||
          (slot.key == id.key_ && slot.tail == id.tail_ && slot.kind == id.kind_ &&
           (id.kind_ != Id::long_text || text(slot.index) == id.text_))) {
        return at;
      }
    }
  }

  template <class Ids>
  void find_from(const Ids& ids, std::size_t offset, std::span<std::uint32_t> indices,
                 const Workers& workers) const {
    workers.for_ranges(indices.size(), entry_grain / 8, [&](std::size_t begin, std::size_t end) {
      constexpr std::size_t ahead = 16;  // lookups in flight, to overlap their cache misses
      std::optional<Id> pending[ahead];
      for (std::size_t at = begin; at < end + ahead; ++at) {
        std::optional<Id>& id = pending[at % ahead];
        if (id) indices[at - ahead] = find(*id);
        if (at < end) __builtin_prefetch(&slots_[home(id.emplace(ids[offset + at]).key_)]);
      }
    });
  }

  void grow() {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 2));
    --shift_;
    for (const Slot& slot : old) {
      if (slot.index == unknown_id) continue;
      std::size_t at = home(slot.key);
      while (slots_[at].index != unknown_id) at = (at + 1) & (slots_.size() - 1);
      slots_[at] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  unsigned shift_ = 60;
  std::string bytes_;
  std::vector<std::uint64_t> ends_;
  bool all_integers_ = true;
};

inline void transfer(const Fields<Writer>& field, std::shared_ptr<const IdTable>& ids) {
  field.archive.add_array(field.prefix + "bytes", ids->bytes());
  field.archive.add_array(field.prefix + "ends", ids->ends());
}

inline void transfer(const Fields<Reader>& field, std::shared_ptr<const IdTable>& ids) {
  Array<const char> bytes;
  Array<const std::uint64_t> ends;
  field("bytes", bytes);
  field("ends", ends);
  auto table = std::make_shared<IdTable>();
  std::uint64_t begin = 0;
  for (const std::uint64_t end : ends) {
    const std::size_t next = table->size();
    const bool is_new = begin <= end && end <= bytes.size() &&
                        table->insert(std::string_view(bytes.data() + begin, end - begin)) == next;
    if (!is_new) Reader::check(false, field.prefix + "ends");
    begin = end;
  }
  ids = std::move(table);
}

/// For each id of `from`, its index in `to`, or `unknown_id`.
inline Array<std::uint32_t> translate(const IdTable& from, const IdTable& to) {
  Array<std::uint32_t> indices(from.size());
  for (std::size_t index = 0; index < from.size(); ++index) {
    indices[index] = &from == &to ? static_cast<std::uint32_t>(index) : to.find(from.text(index));
  }
  return indices;
}

}  // namespace swarmlf::detail
