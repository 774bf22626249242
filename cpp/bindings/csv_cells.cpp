// Finds the cells of delimited text, however it is quoted and padded.
#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "support.hpp"

namespace swarmlf::detail::bindings {
namespace {

/// Where a cell's text begins and ends, without blanks or quotes around it, and whether it has
/// quotes.
using CellSpan = std::tuple<std::size_t, std::size_t, bool>;

class RowSplitter {
 public:
  /// The separator " " is any run of blanks. With `skip_empty`, rows of bare separators are blank.
  RowSplitter(std::string_view text, std::string_view separator, bool skip_empty)
      : text_(text), separator_(separator), skip_empty_(skip_empty) {
    require(!separator.empty(), "the separator is empty");
  }

  /// The cells of the row at `at`, and where the next row begins that is not blank.
  [[nodiscard]] std::pair<std::vector<CellSpan>, std::size_t> row(std::size_t at) const {
    require(at <= text_.size(), "the row begins after the text");
    std::vector<CellSpan> cells;
    for (;;) {
      cells.push_back(cell(after_blanks(at)));
      const auto [begin, end, quoted] = cells.back();
      at = after_blanks(end + (quoted ? 1 : 0));
      if (ends_line(at)) return {cells, next_row(at)};
      if (separator_ != " ") at += separator_.size();
    }
  }

 private:
  [[nodiscard]] bool is_blank(std::size_t at) const {
    return at < text_.size() && (text_[at] == ' ' || (text_[at] == '\t' && separator_ != "\t"));
  }

  [[nodiscard]] std::size_t after_blanks(std::size_t at) const {
    while (is_blank(at)) ++at;
    return at;
  }

  [[nodiscard]] bool ends_line(std::size_t at) const {
    return at == text_.size() || text_[at] == '\n' || text_[at] == '\r';
  }

  [[nodiscard]] bool ends_cell(std::size_t at) const {
    if (ends_line(at)) return true;
    if (separator_ == " ") return is_blank(at);
    return text_[at] == separator_[0] && text_.substr(at).starts_with(separator_);
  }

  /// Quotes that are not closed, or are followed by more, are ordinary letters.
  [[nodiscard]] CellSpan cell(std::size_t begin) const {
    if (text_.substr(begin).starts_with('"')) {
      std::size_t close = text_.find('"', begin + 1);
      while (close < text_.size() && text_.substr(close + 1).starts_with('"'))
        close = text_.find('"', close + 2);
      if (close < text_.size() && (ends_cell(close + 1) || ends_cell(after_blanks(close + 1))))
        return {begin + 1, close, true};
    }
    std::size_t end = begin;
    while (!ends_cell(end)) ++end;
    while (end > begin && is_blank(end - 1)) --end;
    return {begin, end, false};
  }

  [[nodiscard]] std::size_t next_row(std::size_t at) const {
    std::size_t next = at;
    for (; at < text_.size(); ++at) {
      if (ends_line(at)) {
        next = at + 1;
      } else if (!is_blank(at) && !(skip_empty_ && text_[at] == separator_[0])) {
        break;
      }
    }
    return next;
  }

  std::string_view text_;
  std::string_view separator_;
  bool skip_empty_;
};

std::size_t last_row_start(std::string_view text, std::string_view separator) {
  const RowSplitter splitter(text, separator, false);
  std::size_t start = 0;
  for (std::size_t next = 0; next < text.size(); next = splitter.row(start).second) start = next;
  return start;
}

/// The offset of a cell's row, its position there, and its new text. None puts an apostrophe before
/// the old.
using CellChange = std::tuple<std::size_t, std::size_t, std::optional<std::string>>;

py::bytes change_cells(std::string_view text, std::string_view separator,
                       std::vector<CellChange> changes) {
  const RowSplitter splitter(text, separator, false);
  std::ranges::sort(changes);
  std::string changed;
  std::vector<CellSpan> cells;
  std::size_t done = 0;
  std::optional<std::size_t> split_at;
  for (const auto& [row, position, fill] : changes) {
    if (row != split_at) cells = splitter.row(row).first;
    split_at = row;
    const auto [begin, end, quoted] = cells.at(position);
    const std::string_view quote =
        fill && !quoted && fill->find(separator) != std::string::npos ? "\"" : "";
    changed.append(text, done, begin - done).append(quote).append(fill.value_or("'")).append(quote);
    done = fill ? end : begin;
  }
  return {changed.append(text, done)};
}

std::pair<py::list, std::size_t> split_row(std::string_view text, std::string_view separator,
                                           std::size_t start, bool skip_empty) {
  const auto [spans, next] = RowSplitter(text, separator, skip_empty).row(start);
  py::list cells;
  std::string cell;
  for (const auto& [begin, end, quoted] : spans) {
    cell.clear();
    for (std::size_t at = begin; at < end; at += quoted && text[at] == '"' ? 2 : 1)
      cell += text[at];
    cells.append(py::str(cell));
  }
  return {cells, next};
}

}  // namespace

void bind_csv_cells(py::module_& module) {
  module.def("last_row_start", last_row_start);
  module.def("change_cells", change_cells);
  module.def("split_row", split_row);
}

}  // namespace swarmlf::detail::bindings
