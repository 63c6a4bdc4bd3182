file(READ site.css SITE_STYLE)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS site.css)
file(CONFIGURE OUTPUT site_style.inc CONTENT [[R"css(@SITE_STYLE@)css"]] @ONLY)

opgrid_library(LINKS coordinator_http coordinator_runs report_page)
target_include_directories(coordinator_web PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
