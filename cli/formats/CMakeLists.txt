# read_page(VARIABLE FILE...) joins files of page/, in the order in which they need each other.
function(read_page variable)
  list(TRANSFORM ARGN PREPEND page/)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(joined "")
  foreach(file IN LISTS ARGN)
    file(READ ${file} text)
    string(APPEND joined "${text}")
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

read_page(PAGE_MARKUP page.html)
read_page(PAGE_STYLE base.css answer.css matrix.css panel.css)
read_page(PAGE_SCRIPT dom.js words.js report.js address.js filter.js answer.js findings.js rows.js
          matrix.js plot.js result.js panel.js main.js)
file(CONFIGURE OUTPUT page_files.cc @ONLY CONTENT [[
#include "cli/formats/page_files.h"
const char* const opgrid::kPageMarkup = R"page(@PAGE_MARKUP@)page";
const char* const opgrid::kPageStyle = R"page(@PAGE_STYLE@)page";
const char* const opgrid::kPageScript = R"page(@PAGE_SCRIPT@)page";
]])
# In a target of its own, a change to the page recompiles nothing else.
opgrid_library(page_files SOURCES "${CMAKE_CURRENT_BINARY_DIR}/page_files.cc")

opgrid_library(formats
  SOURCES cell_command.cc csv_report.cc escaping.cc grid.cc html_report.cc json_report.cc
          junit_report.cc log_excerpts.cc markdown_report.cc overview.cc page_data.cc
          page_results.cc report_files.cc result_json.cc
  LINKS opgrid_page_files opgrid_process opgrid_report opgrid_tensors)
