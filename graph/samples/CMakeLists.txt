find_library(LEPTONICA leptonica REQUIRED)
find_library(EXIF exif REQUIRED)
opgrid_library(LINKS shared_sources "${LEPTONICA}" "${EXIF}")
