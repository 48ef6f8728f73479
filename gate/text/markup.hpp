// Users' text, made safe for each place that would otherwise read it as markup.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace flopgate {

/// Printable, and cut between characters to about `bytes`, with an ellipsis.
std::string shortened(std::string_view text, std::size_t bytes);

/// A code span of bounded size, in which text can neither mark up nor mention anyone.
std::string markdown_code(std::string_view text);

/// The same for a table's cell.
std::string markdown_cell(std::string_view text);

/// Printable lines as a code block within a list item; nothing for no text.
std::string markdown_block(std::string_view lines);

/// For an element or a quoted attribute of XML or HTML. Line feeds stay; what else is not
/// printable, or no character of XML, is spelt `\xNN`.
std::string xml_text(std::string_view text);

/// Text in which a CI runner finds no command: GitHub obeys `::name::` at the start of a line and
/// `##[name]` anywhere. One character of each is spelt `\xNN`.
std::string inert_in_logs(std::string_view text);

/// The latest figures as bars. The scale spans at least 10%, so that noise looks flat.
std::string sparkline(const std::vector<double>& figures);

}  // namespace flopgate
