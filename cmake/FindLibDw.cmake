# Finds elfutils' libdw and libelf, and defines LibDw::LibDw. It is installed with the package.
find_path(LibDw_INCLUDE_DIR elfutils/libdw.h)
find_library(LibDw_LIBRARY dw)
find_library(LibDw_ELF_LIBRARY elf)
mark_as_advanced(LibDw_INCLUDE_DIR LibDw_LIBRARY LibDw_ELF_LIBRARY)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibDw
  REQUIRED_VARS LibDw_LIBRARY LibDw_ELF_LIBRARY LibDw_INCLUDE_DIR
  REASON_FAILURE_MESSAGE "Install elfutils: libdw-dev on Debian and Ubuntu, elfutils-devel on Fedora.")

if(LibDw_FOUND AND NOT TARGET LibDw::LibDw)
  add_library(LibDw::LibDw INTERFACE IMPORTED)
  set_target_properties(LibDw::LibDw PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${LibDw_INCLUDE_DIR}"
    INTERFACE_LINK_LIBRARIES "${LibDw_LIBRARY};${LibDw_ELF_LIBRARY}")
endif()
