// What is wrong with one member: the faults in its value, as far as the next members of the user's classes.
#pragma once

#include <shipscan/report.hpp>

#include <cstddef>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "native/static_check/declared.hpp"
#include "native/static_check/type_graph.hpp"

namespace shipscan::static_check {

struct MemberFinding {
  Finding finding;                ///< With no path and no line of source yet.
  std::vector<std::string> tail;  ///< The path below the member: "[*]".

  /// Equal for one member and one cause, in every instance of a template and in every unit.
  std::size_t place = 0;

  std::vector<const core::Type*> supposed;  ///< The derived classes between the member and the fault.
  bool if_live = false;
};

class MemberFindings {
 public:
  explicit MemberFindings(const Declared& declared) : declared_(&declared) {}

  /// `member` is a member in the class with this number, or a root. It must stay where it is.
  [[nodiscard]] const std::vector<MemberFinding>& of(const Link& member, std::size_t class_number);

 private:
  const Declared* declared_;
  std::unordered_map<const Link*, std::vector<MemberFinding>> known_;
  std::map<std::string, std::size_t> places_;
};

}  // namespace shipscan::static_check
