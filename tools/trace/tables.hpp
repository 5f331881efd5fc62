// A summary in words and tables, which `stats` prints and the report marks up.
#pragma once

#include "tools/trace/summary.hpp"

namespace shmemlab::trace::inspect {

struct Table {
  struct Row {
    std::vector<std::string> cells;
    double share = 0;  ///< The row's part of the total, by the measure that ranks the rows.
    std::optional<Kind> kind;
    std::optional<std::uint32_t> site;
    std::uint64_t event = 0;  ///< The event that the row links to, or zero.
  };

  std::string title;
  std::vector<std::string> headings;
  std::size_t text_columns = 1;  ///< The others hold numbers.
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
