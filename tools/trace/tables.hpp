// A summary in words and tables, which `stats` prints and the report shows.
#pragma once

#include <variant>

#include "tools/trace/summary.hpp"

namespace shmemlab::trace::inspect {

struct Table {
  /// `label` is a number that names something. `steps` repeats a `span` in the other clock.
  enum class Unit : std::uint8_t { text, label, count, size, span, steps };
  struct Column {
    std::string_view heading;
    Unit unit = Unit::text;
  };
  using Cell = std::variant<std::string, std::uint64_t, Span>;
  struct Row {
    std::vector<Cell> cells;
    std::optional<Kind> kind;
    std::optional<std::uint32_t> site;
    std::uint64_t event = 0;  ///< The event that the row links to, or zero.
  };

  std::string title;
  std::vector<Column> columns;
  std::size_t text_columns = 1;  ///< These are aligned to the left.
  std::vector<Row> rows;
  std::size_t rows_left_out = 0;
};

/// Appends it in aligned columns, unless it has no rows.
void print_table(std::string& text, const Table& table);

// Each has at most `most` rows, the largest first.
Table kind_table(const Summary& summary);
Table size_table(const Summary& summary);
Table waiting_table(const Summary& summary, std::size_t most);
Table sending_table(const Summary& summary, std::size_t most);
Table pe_table(const Summary& summary, std::size_t most);
Table pair_table(const Summary& summary, std::size_t most);
Table team_table(const Summary& summary, std::size_t most);
Table unfinished_table(const Summary& summary, std::size_t most);

/// Names and values, such as "Backend" and "sim, seed 1".
std::vector<std::pair<std::string, std::string>> facts_of(const Summary& summary);
/// Such as "PEs 0-7" or "PEs 1, 5, ..., 29".
std::string members_text(Triplet members);

}  // namespace shmemlab::trace::inspect
