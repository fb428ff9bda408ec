# What differs between systems. Stops with a clear message where shipscan cannot work.
if(NOT (LINUX OR APPLE OR WIN32) OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|aarch64|arm64)$")
  message(FATAL_ERROR "shipscan needs Linux, macOS or Windows on x86-64 or aarch64, not "
                      "${CMAKE_SYSTEM_NAME} on ${CMAKE_SYSTEM_PROCESSOR}")
endif()
if(WIN32 AND NOT (MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU"))
  message(FATAL_ERROR "shipscan needs MinGW-w64's GCC to build on Windows; install its wheel, or see docs/platforms.md")
endif()
if(NOT (CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
   AND NOT (CMAKE_CXX_COMPILER_ID MATCHES "Clang$" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 14))
  message(FATAL_ERROR "shipscan needs GCC 12 or Clang 14, or later, not "
                      "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
endif()

if(NOT LINUX AND SKBUILD)
  set(SHIPSCAN_WITH_NATIVE OFF)
elseif(NOT LINUX AND SHIPSCAN_WITH_NATIVE)
  message(FATAL_ERROR "shipscan's C++ library and runtime need Linux; -DSHIPSCAN_WITH_NATIVE=OFF builds the command")
endif()

if(WIN32)  # The extension and the command then need no DLL but those of Windows and of Python.
  add_link_options(-static)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a .lib)
  set(ZLIB_USE_STATIC_LIBS ON)
endif()
