# Joins each directory of scripts into one, for assets.cc to embed.
set(assets ${CMAKE_CURRENT_LIST_DIR}/assets)
set(scripts ${PROJECT_BINARY_DIR}/generated)
set(library_of_shared ${HANNAN_CHART_JS})
set(library_of_live ${HANNAN_QRCODE_JS})
foreach(directory shared live play sweep)
  file(GLOB parts CONFIGURE_DEPENDS ${assets}/${directory}/*.js)
  list(PREPEND parts ${library_of_${directory}})
  # awk, unlike cat, ends each file's last line, which in Chart.js is a comment.
  add_custom_command(OUTPUT ${scripts}/${directory}.js DEPENDS ${parts}
    COMMAND awk 1 ${parts} > ${scripts}/${directory}.js)
  list(APPEND embedded ${scripts}/${directory}.js)
endforeach()
hannan_allow_embed(store/pages/assets.cc)
add_custom_target(hannan_page_scripts DEPENDS ${embedded})
add_dependencies(hannan_store hannan_page_scripts)
