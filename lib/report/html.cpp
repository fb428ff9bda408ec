#include "report/html.hpp"

#include <shipscan/report.hpp>

#include <cstddef>

#include "page_template.hpp"

namespace shipscan {
namespace {

// With no "<" in it, nothing can end the script element or open a comment in it.
std::string inside_script(std::string_view json) {
  std::string safe;
  for (const char& c : json) safe += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  return safe;
}

std::string inside_element(std::string_view text) {
  std::string safe;
  for (const char& c : text) {
    if (c == '&') {
      safe += "&amp;";
    } else {
      safe += c == '<' ? "&lt;" : std::string_view(&c, 1);
    }
  }
  return safe;
}

}  // namespace

std::string report::html_page(std::string_view json, std::string_view text, std::string_view diff) {
  // Only the template is searched for slots, never what has been filled in.
  std::string page;
  std::string_view rest = kPageTemplate;
  const auto fill = [&](std::string_view slot, const std::string& content) {
    const std::size_t at = rest.find(slot);
    page.append(rest.substr(0, at)).append(content);
    rest.remove_prefix(at + slot.size());
  };
  fill("{{text}}", inside_element(text));
  fill("{{report}}", inside_script(json));
  fill("{{diff}}", inside_script(diff));
  return page.append(rest);
}

std::string Report::to_html() const { return report::html_page(to_json(), to_text()); }

}  // namespace shipscan
