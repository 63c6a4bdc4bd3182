# read_page(VARIABLE FILE...) joins files, in the order in which they need each other.
function(read_page variable)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(joined "")
  foreach(file IN LISTS ARGN)
    file(READ ${file} text)
    string(APPEND joined "${text}")
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

read_page(PAGE_MARKUP page.html)
read_page(BASE_STYLE base.css answer.css)
read_page(PAGE_STYLE base.css answer.css matrix.css panel.css cost.css survey.css)
read_page(PAGE_SCRIPT dom.js words.js report.js address.js filter.js chips.js answer.js findings.js rows.js
          matrix.js plot.js trace.js cost.js result.js panel.js survey.js survey_rows.js
          survey_totals.js survey_panel.js main.js)
file(CONFIGURE OUTPUT page_files.cc @ONLY CONTENT [[
#include "report/page/page_files.h"
const char* const opgrid::kPageMarkup = R"page(@PAGE_MARKUP@)page";
const char* const opgrid::kBaseStyle = R"page(@BASE_STYLE@)page";
const char* const opgrid::kPageStyle = R"page(@PAGE_STYLE@)page";
const char* const opgrid::kPageScript = R"page(@PAGE_SCRIPT@)page";
]])

opgrid_library(LINKS report_formats report_json shared_process)
opgrid_add_generated(report_page page_files.cc)
