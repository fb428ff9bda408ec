// The text form of a report: the verdict, the findings as a compiler would print them, then the largest contributors.
#include "report/text.hpp"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <iostream>
#include <string_view>
#include <utility>

#include "core/own_files.hpp"
#include "core/units.hpp"
#include "report/printable.hpp"

namespace shipscan {
namespace {

using core::format_bytes;
using core::format_count;
using report::printable;

constexpr std::string_view kBold = "1";
constexpr std::string_view kRed = "1;31";
constexpr std::string_view kGreen = "1;32";
constexpr std::string_view kYellow = "1;33";

std::string padded(const std::string& text, std::size_t width) {
  return std::string(width - std::min(width, text.size()), ' ') + text;
}

std::string in_parentheses(std::string type, const std::string& detail) {
  constexpr std::size_t kLongestType = 100;
  if (type.size() > kLongestType) {
    std::size_t end = kLongestType;
    while (end > 0 && (type[end] & 0xC0) == 0x80) --end;
    type = type.substr(0, end) + "...";
  }
  if (!detail.empty()) type += (type.empty() ? "" : ", ") + detail;
  return type.empty() ? "" : "  (" + printable(type) + ")";
}

template <typename Place>
std::string place_of(const Place& place) {
  return printable(core::display_path(place.file)) + ":" + std::to_string(place.line);
}

// Where `name` stands as a whole word, as near to `column` as it gets.
std::size_t find_word(const std::string& line, const std::string& name, std::size_t column) {
  const auto in_word = [&line](std::size_t at) {
    return at < line.size() && (std::isalnum(static_cast<unsigned char>(line[at])) != 0 || line[at] == '_');
  };
  const auto distance = [column](std::size_t at) { return std::max(at, column) - std::min(at, column); };
  std::size_t best = std::string::npos;
  if (name.empty()) return best;
  for (std::size_t at = line.find(name); at != std::string::npos; at = line.find(name, at + 1)) {
    if ((at > 0 && in_word(at - 1)) || in_word(at + name.size())) continue;
    if (best == std::string::npos || distance(at) < distance(best)) best = at;
  }
  return best;
}

std::size_t characters_in(std::string_view utf8) {
  return static_cast<std::size_t>(std::ranges::count_if(utf8, [](char c) { return (c & 0xC0) != 0x80; }));
}

class TextWriter {
 public:
  explicit TextWriter(const report::TextStyle& style) : colour_(style.colour), rows_(style.rows) {}

  std::string write(std::span<const Finding> findings) && {
    for (const Finding& each : findings) finding(each);
    return std::move(text_);
  }

  std::string write(const Report& report) && {
    if (report.subject() == Report::Subject::source) {
      verdict_on_source(report);
    } else {
      verdict(report);
    }
    if (const std::optional<Checked>& point = report.checked()) checked(report.tree().name, *point);
    for (const Finding& each : report.findings()) finding(each);
    if (!report.silenced().empty()) text_ += "\n";
    for (const Finding& each : report.silenced()) {
      text_ += "silenced[" + std::string(info(each.code).name) + "]: " + printable(each.path);
      if (report.subject() == Report::Subject::source && each.location) text_ += " at " + place_of(*each.location);
      text_ += each.left_out ? ", " + format_count(each.count, "more value") + "\n" : "\n";
    }
    if (report.subject() == Report::Subject::types) {
      types(report);
    } else if (report.total_bytes() > 0) {
      sizes(report);
    }
    return std::move(text_);
  }

 private:
  [[nodiscard]] std::string paint(std::string_view style, const std::string& text) const {
    return colour_ ? "\x1b[" + std::string(style) + "m" + text + "\x1b[0m" : text;
  }

  // Each count is followed by a comma.
  static std::string counts_in(const Report& report) {
    const report::Counts counts = report::counts_of(report.findings());
    std::string text;
    if (counts.errors > 0) text += format_count(counts.errors, "error") + ", ";
    if (counts.warnings > 0) text += format_count(counts.warnings, "warning") + ", ";
    if (counts.left_out > 0) text += format_count(counts.left_out) + " of them left out, ";
    if (!report.silenced().empty()) text += format_count(report::counts_of(report.silenced()).all()) + " silenced, ";
    return text;
  }

  // Source shows only some faults, so it is never called shippable.
  void verdict_on_source(const Report& report) {
    std::string counts = (report.findings().empty() ? "nothing found, " : "") + counts_in(report);
    counts.resize(counts.size() - 2);
    const std::string_view style = report.findings().empty() ? kGreen : kYellow;
    const SizeNode& root = report.tree();
    text_ += paint(report.ok() ? style : kRed, counts) + " in " +
             printable(root.detail.empty() ? root.name : root.detail) + "\n";
  }

  void checked(const std::string& name, const Checked& point) {
    text_ += "checked: " + printable(name);
    text_ += point.destination.empty() ? ", at no ship point" : ", for " + printable(point.destination);
    if (!point.file.empty()) text_ += " at " + place_of(point);
    if (!point.start_method.empty()) text_ += ", with start method " + printable(point.start_method);
    text_ += "\n";
    if (point.by_default && point.start_method == "fork") {
      text_ += "note: fork is only this platform's default; `--start-method spawn` checks it for macOS and Windows\n";
    }
  }

  void verdict(const Report& report) {
    const auto unread = [](const Finding& finding) {
      return finding.code >= Code::opaque_pointer && finding.code <= Code::unsupported_type;
    };
    if (report.subject() == Report::Subject::file) {
      text_ += paint(report.ok() ? kBold : kRed, printable(report.tree().name)) + ": " +
               printable(report.serializer()) + ", ";
    } else {
      text_ += report.ok() ? paint(kGreen, "shippable") : paint(kRed, "not shippable");
      text_ += " with " + printable(report.serializer()) + ": ";
    }
    text_ += counts_in(report);
    if (report.subject() == Report::Subject::types) {
      text_ += "going by types alone\n";
      return;
    }
    if (std::ranges::any_of(report.findings(), unread) || std::ranges::any_of(report.silenced(), unread)) {
      text_ += "at least ";
    }
    if (report.total_bytes() == 0 && text_.ends_with(", ")) {  // No payload, as under fork: the findings are all.
      text_.replace(text_.size() - 2, 2, "\n");
      return;
    }
    text_ += format_bytes(report.total_bytes()) + "\n";
  }

  void finding(const Finding& finding) {
    const bool error = finding.severity == Severity::error;
    const std::string_view style = error ? kRed : kYellow;
    text_ += "\n" + paint(style, (error ? "error[" : "warning[") + std::string(info(finding.code).name) + "]");
    text_ += paint(kBold, ": " + printable(finding.message)) + "\n";
    text_ += "  path: " + paint(kBold, printable(finding.path)) + in_parentheses(finding.type, finding.detail);
    text_ += finding.count > 1 ? ", " + format_count(finding.count, "time") + "\n" : "\n";
    if (finding.location) location(*finding.location, style);
    for (const std::string& note : finding.notes) text_ += "  note: " + printable(note) + "\n";
    help(finding.help);
  }

  // Every line is indented, even an empty one, so that a patch stays in one piece with its finding.
  void help(std::string_view text) {
    for (std::string_view margin = "  help: ";; margin = "        ") {
      const std::size_t end = std::min(text.find('\n'), text.size());
      text_ += std::string(margin) + printable(text.substr(0, end)) + "\n";
      if (end + 1 >= text.size()) return;
      text.remove_prefix(end + 1);
    }
  }

  void location(const Location& location, std::string_view style) {
    text_ += "   --> " + place_of(location) + "\n";
    std::string line = location.source;
    std::ranges::replace_if(line, [](char c) { return static_cast<unsigned char>(c) < ' '; }, ' ');
    line = printable(line);
    const std::string name = printable(location.name);
    const std::size_t indent = line.find_first_not_of(' ');
    if (indent == std::string::npos) return;
    text_ += "    | " + line.substr(indent) + "\n";

    // An implicit capture has no word of its own on the line.
    const std::size_t at = find_word(line, name, static_cast<std::size_t>(std::max(location.column - 1, 0)));
    std::string marker;
    if (at != std::string::npos) {
      marker = std::string(characters_in(std::string_view(line).substr(indent, at - indent)), ' ') +
               std::string(characters_in(name), '^') + " ";
    }
    text_ += "    | " + paint(style, marker + "`" + name + "` " + printable(location.remark) + " here") + "\n";
  }

  void types(const Report& report) {
    text_ += "\n";
    for (const SizeNode& root : report.tree().children) {
      text_ += "checked: " + printable(root.name) + in_parentheses(root.type, root.detail) + "\n";
    }
    text_ += "Only a run can tell sizes, which handles are open, and what classes from other libraries hold.\n";
  }

  void sizes(const Report& report) {
    constexpr std::uint64_t kSmallestShare = 1000;
    const std::uint64_t total = report.total_bytes();
    std::uint64_t rest = total;
    text_ += "\n";
    for (const Contributor& row : report.largest(rows_)) {
      if (row.bytes < total / kSmallestShare) break;
      rest -= row.bytes;
      const std::string type = row.count > 1 ? format_count(row.count) + " × " + row.type : row.type;
      text_ += padded(format_bytes(row.bytes), kSizeWidth) + padded(core::format_share(row.bytes, total), kShareWidth) +
               " " + bar(row.bytes, total) + "  " + printable(row.path) + in_parentheses(type, row.detail) + "\n";
      for (const std::string& holder : row.also_held_by) {
        text_ += std::string(kPathColumn + 2, ' ') + "shared with " + printable(holder) + "\n";
      }
    }
    if (rest > 0) {
      text_ += padded(format_bytes(rest), kSizeWidth) + std::string(kPathColumn - kSizeWidth, ' ') + "[other]\n";
    }
  }

  static std::string bar(std::uint64_t bytes, std::uint64_t total) {
    const double share = total == 0 ? 0 : static_cast<double>(bytes) / static_cast<double>(total);
    std::string cells;
    for (std::size_t cell = 0; cell < kBarWidth; ++cell) {
      cells += static_cast<double>(cell) + 0.5 <= share * kBarWidth ? "█" : " ";
    }
    return cells;
  }

  static constexpr std::size_t kSizeWidth = 10;
  static constexpr std::size_t kShareWidth = 7;
  static constexpr std::size_t kBarWidth = 20;
  static constexpr std::size_t kPathColumn = kSizeWidth + kShareWidth + 1 + kBarWidth + 2;

  bool colour_;
  std::size_t rows_;
  std::string text_;
};

}  // namespace

report::Counts report::counts_of(std::span<const Finding> findings) {
  Counts counts;
  for (const Finding& finding : findings) {
    (finding.severity == Severity::error ? counts.errors : counts.warnings) += finding.left_out ? finding.count : 1;
    if (finding.left_out) counts.left_out += finding.count;
  }
  return counts;
}

bool report::wants_colour(const std::ostream& out) {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): shipscan never sets one
    return std::string_view(value != nullptr ? value : "");
  };
  if (!variable("NO_COLOR").empty() || variable("TERM") == "dumb") return false;
  if (&out == &std::cout) return isatty(STDOUT_FILENO) != 0;
  return (&out == &std::cerr || &out == &std::clog) && isatty(STDERR_FILENO) != 0;
}

std::string report::text_of(const Report& report, const TextStyle& style) { return TextWriter(style).write(report); }

std::string report::text_of(std::span<const Finding> findings, const TextStyle& style) {
  return TextWriter(style).write(findings);
}

std::string Report::to_text() const { return report::text_of(*this, {}); }

std::ostream& operator<<(std::ostream& out, const Report& report) {
  return out << report::text_of(report, {.colour = report::wants_colour(out)});
}

NotShippable::NotShippable(Report report)
    : std::runtime_error(report.to_text()), report_(std::make_shared<const Report>(std::move(report))) {}

}  // namespace shipscan
