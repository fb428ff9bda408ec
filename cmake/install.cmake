include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/shipscan")

install(TARGETS shipscan EXPORT shipscan-targets)
install(DIRECTORY lib/core/include/ lib/native/include/ lib/archives/include/ TYPE INCLUDE)
install(FILES docs/report.schema.json DESTINATION "${CMAKE_INSTALL_DATADIR}/shipscan")
install(EXPORT shipscan-targets NAMESPACE shipscan:: DESTINATION "${package_dir}")

if(TARGET shipscan_torch)
  install(TARGETS shipscan_torch EXPORT shipscan-torch-targets)
  install(DIRECTORY lib/torch/include/ TYPE INCLUDE)
  install(EXPORT shipscan-torch-targets NAMESPACE shipscan:: DESTINATION "${package_dir}")
endif()

if(TARGET shipscan_runtime)
  install(TARGETS shipscan_runtime EXPORT shipscan-targets)
  install(DIRECTORY runtime/include/ TYPE INCLUDE)
endif()

configure_package_config_file(cmake/shipscan-config.cmake.in shipscan-config.cmake INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file(shipscan-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/FindLibDw.cmake cmake/shipscan-check.cmake "${PROJECT_BINARY_DIR}/shipscan-config.cmake"
              "${PROJECT_BINARY_DIR}/shipscan-config-version.cmake"
        DESTINATION "${package_dir}")
