include(cmake/SdkDependencies.cmake)
find_package(PkgConfig REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
# Debian's cpp-httplib is a library, and conda-forge's a header.
pkg_check_modules(httplib QUIET IMPORTED_TARGET cpp-httplib)
if(NOT httplib_FOUND)
  find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)
  add_library(PkgConfig::httplib INTERFACE IMPORTED)
  target_include_directories(PkgConfig::httplib INTERFACE ${HTTPLIB_INCLUDE_DIR})
  target_compile_definitions(PkgConfig::httplib INTERFACE CPPHTTPLIB_OPENSSL_SUPPORT)
endif()
find_package(Eigen3 CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_path(HANNAN_CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(HANNAN_CSV_LIBRARY csv REQUIRED)
add_library(libcsv::libcsv INTERFACE IMPORTED)
target_include_directories(libcsv::libcsv INTERFACE ${HANNAN_CSV_INCLUDE_DIR})
target_link_libraries(libcsv::libcsv INTERFACE ${HANNAN_CSV_LIBRARY})
find_path(HANNAN_RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(clp REQUIRED IMPORTED_TARGET clp coinutils)
find_file(HANNAN_CHART_JS chart.min.js REQUIRED
          PATHS /usr/share/javascript/chart.js ${PROJECT_SOURCE_DIR}/build/node_modules/chart.js/dist
          DOC "dist/chart.min.js of Chart.js 3.9")
find_file(HANNAN_QRCODE_JS qrcode.js REQUIRED
          PATHS /usr/share/javascript/qrcode-generator ${PROJECT_SOURCE_DIR}/build/node_modules/qrcode-generator
          DOC "qrcode.js of qrcode-generator 1.4")
