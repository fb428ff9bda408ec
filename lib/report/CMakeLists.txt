# The HTML page is compiled in, as one string.
set(page "${CMAKE_CURRENT_SOURCE_DIR}/page")
set(script "")
foreach(part elements findings treemap tree page)
  file(READ "${page}/${part}.js" text)
  string(APPEND script "${text}\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${page}/${part}.js")
endforeach()
file(READ "${page}/page.css" style)
file(READ "${page}/page.html" html)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${page}/page.css" "${page}/page.html")
string(CONFIGURE "${html}" html @ONLY)
configure_file(page_template.hpp.in page_template.hpp @ONLY)

shipscan_add_part(shipscan_report
  html.cpp
  json.cpp
  printable.cpp
  text.cpp
)
set_source_files_properties(html.cpp PROPERTIES INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(shipscan_report PUBLIC shipscan_core PRIVATE nlohmann_json::nlohmann_json)

# What only the command needs.
shipscan_add_part(shipscan_report_exchange EXCLUDE_FROM_ALL
  diff.cpp
  new_findings.cpp
  sarif.cpp
  saved_report.cpp
)
target_link_libraries(shipscan_report_exchange PUBLIC shipscan_report PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(shipscan_report_exchange PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
