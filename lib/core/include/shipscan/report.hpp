// The result of an inspection. It holds names, types, shapes and sizes, never the inspected values.
#pragma once

#include <shipscan/codes.hpp>

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace shipscan {

/// Where a member is declared or a variable is captured.
struct Location {
  std::string file;
  int line = 0;
  int column = 0;      ///< From 1; 0 if unknown.
  std::string source;  ///< The text of that line; empty if it is unavailable or switched off.
  std::string name;    ///< The name that stands there.
  std::string remark;  ///< What happens to the name there: "is captured".
};

struct Finding {
  Code code{};
  Severity severity{};
  std::string path;  ///< The user's own names from the root: "task.dataset.shards[3].file".
  std::string type;
  std::string detail;  ///< A shape, a size or a state; may be empty.
  std::string message;
  std::string help;
  std::optional<Location> location;
  std::uint64_t count = 1;  ///< How many values fail in this way.
  std::vector<std::string> notes;

  /// A report lists only so many findings of one code. This one stands for `count` values beyond those, whose paths
  /// all match its own: `*` is any name there.
  bool left_out = false;
};

/// One row of the size tree. If it has children, their bytes sum to its own.
struct SizeNode {
  enum class Kind : std::uint8_t {
    named,      ///< One of the user's names, a key or a single element.
    folded,     ///< A container's elements ("[*]") or a recursive chain, taken together.
    internal,   ///< A member of a library's type.
    remainder,  ///< "[other]": the parent's bytes that belong to no child.
  };

  std::string name;
  std::string type;
  std::string detail;
  Kind kind = Kind::named;
  std::uint64_t bytes = 0;
  std::uint64_t count = 1;                ///< How many values the row stands for.
  std::vector<std::string> also_held_by;  ///< Other paths to this value, which is charged only here.
  std::vector<SizeNode> children;         ///< Biggest first, the remainder last.
};

/// A subtree of the size tree, with its whole path.
struct Contributor {
  std::string path;
  std::string type;
  std::string detail;
  std::uint64_t bytes = 0;
  std::uint64_t count = 1;
  std::vector<std::string> also_held_by;
};

/// The ship point at which `shipscan check` stopped a Python script. All is empty if it reached none.
struct Checked {
  std::string destination;  ///< "a DataLoader's workers".
  std::string file;
  int line = 0;
  std::string start_method;  ///< "fork", "spawn" or "forkserver"; empty where the receiver has none.
  bool by_default = false;   ///< The script did not name that start method, so another platform may use another.
};

class Report {
 public:
  /// What was looked at.
  enum class Subject : std::uint8_t {
    object,  ///< A live object.
    file,    ///< A saved payload, which was not loaded. The serializer is its format.
    types,   ///< A program's types, with no object and so no sizes. The tree has a child for each type.
    source,  ///< Python source, which was not run: no serializer or sizes. The tree has a child for each ship point.
  };

  Report(std::string serializer, SizeNode tree, std::vector<Finding> findings, std::vector<Finding> silenced,
         Subject subject = Subject::object);

  /// A report on the same payload with other findings.
  [[nodiscard]] Report with_findings(std::vector<Finding> findings, std::vector<Finding> silenced) const;

  /// The same report, which also says where it was made.
  [[nodiscard]] Report with_checked(Checked checked) const;

  [[nodiscard]] Subject subject() const { return subject_; }
  [[nodiscard]] const std::optional<Checked>& checked() const { return checked_; }

  /// True if there is no error. Warnings and silenced findings do not count.
  [[nodiscard]] bool ok() const;

  /// The serializer that the verdict and the sizes hold for.
  [[nodiscard]] const std::string& serializer() const { return serializer_; }

  /// The size of the payload. Parts that could not be read are left out.
  [[nodiscard]] std::uint64_t total_bytes() const { return tree_->bytes; }

  /// Errors, then warnings, each in the order in which they were met.
  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }
  [[nodiscard]] const std::vector<Finding>& silenced() const { return silenced_; }

  [[nodiscard]] const SizeNode& tree() const { return *tree_; }

  /// Up to `limit` disjoint subtrees, biggest first. Library objects and folded containers are not split.
  [[nodiscard]] std::vector<Contributor> largest(std::size_t limit = 10) const;

  [[nodiscard]] std::string to_json() const;

  /// One page that needs no network: the findings, a treemap and the size tree.
  [[nodiscard]] std::string to_html() const;

  /// What operator<< prints, without colour.
  [[nodiscard]] std::string to_text() const;

 private:
  std::string serializer_;
  std::shared_ptr<const SizeNode> tree_;  // Never changed, so copies share it.
  std::vector<Finding> findings_;
  std::vector<Finding> silenced_;
  Subject subject_;
  std::optional<Checked> checked_;
};

/// Prints the report, in colour if `out` is a standard stream on a terminal and NO_COLOR is not set.
std::ostream& operator<<(std::ostream& out, const Report& report);

/// Thrown where a report with an error stops a shipment. what() is the report's text.
class NotShippable : public std::runtime_error {
 public:
  explicit NotShippable(Report report);
  [[nodiscard]] const Report& report() const { return *report_; }

 private:
  std::shared_ptr<const Report> report_;  // Shared, so that copying the exception cannot throw.
};

}  // namespace shipscan
