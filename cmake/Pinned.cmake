# Builds libraries from pinned sources, for a distribution that lacks them and for the static
# program. They are installed in the build folder while CMake configures, and then found as usual.
include_guard(GLOBAL)

set(FLOPGATE_SOURCES "$ENV{FLOPGATE_SOURCES}" CACHE PATH
  "A folder to take pinned sources from: NAME-VERSION.tar.gz, or NAME-VERSION/, which is not checked")
set(pinned_prefix "${CMAKE_BINARY_DIR}/pinned")
list(PREPEND CMAKE_PREFIX_PATH "${pinned_prefix}")

# Each row: version, address, SHA-256, then options for its CMake.
set(pinned_curl 8.23.0 https://curl.se/download/curl-@.tar.gz
  e3de77cfa6367083c776a26647fc9f633b538c06c3baa73d931a252ac8f72b49
  HTTP_ONLY=ON CURL_USE_OPENSSL=ON CURL_CA_PATH=none CURL_CA_BUNDLE=/etc/ssl/certs/ca-certificates.crt
  # The system's openssl.cnf may name modules, which a static program cannot load.
  CURL_DISABLE_OPENSSL_AUTO_LOAD_CONFIG=ON
  CURL_ZLIB=OFF CURL_BROTLI=OFF CURL_ZSTD=OFF USE_NGHTTP2=OFF USE_LIBIDN2=OFF CURL_USE_LIBPSL=OFF
  CURL_USE_LIBSSH2=OFF BUILD_CURL_EXE=OFF BUILD_EXAMPLES=OFF BUILD_LIBCURL_DOCS=OFF
  BUILD_MISC_DOCS=OFF ENABLE_CURL_MANUAL=OFF CMAKE_UNITY_BUILD=ON)
set(pinned_fmt 9.1.0 https://github.com/fmtlib/fmt/archive/refs/tags/@.tar.gz
  5dea48d1fcddc3ec571ce2058e13910a0d4a6bab4cc09a809d8b1dd1c88ae6f2
  FMT_DOC=OFF FMT_TEST=OFF)
set(pinned_highway 1.2.0 https://github.com/google/highway/archive/refs/tags/@.tar.gz
  7e0be78b8318e8bdbf6fa545d2ecb4c90f947df03f7aadc42c1967f019e63343
  HWY_ENABLE_CONTRIB=OFF HWY_ENABLE_EXAMPLES=OFF HWY_ENABLE_TESTS=OFF)
# The git program does all fetching, so this needs no TLS or SSH.
set(pinned_libgit2 1.9.7 https://github.com/libgit2/libgit2/archive/refs/tags/v@.tar.gz
  1a4fbe7589e814777ae76b64734ad80f4ecad22cd33a22682a2aaea4ae5375e7
  USE_HTTPS=OFF USE_SSH=OFF USE_NTLMCLIENT=OFF USE_HTTP_PARSER=http-parser REGEX_BACKEND=pcre2
  BUILD_CLI=OFF BUILD_TESTS=OFF)
set(pinned_tomlplusplus 3.4.0 https://github.com/marzer/tomlplusplus/archive/refs/tags/v@.tar.gz
  8517f65938a4faae9ccf8ebb36631a38c1cadfb5efa85d9a72e15b9e97d25155)
set(pinned_zycore 1.5.2 https://github.com/zyantific/zycore-c/archive/refs/tags/v@.tar.gz
  943f91eb9ab2a8cc01ab9f8b785e769a273502071e0ee8011cdfcaad93947cec
  CMAKE_DISABLE_FIND_PACKAGE_Doxygen=ON)
set(pinned_zydis 4.1.1 https://github.com/zyantific/zydis/archive/refs/tags/v@.tar.gz
  45c6d4d499a1cc80780f7834747c637509777c01dca1e98c5e7c0bfaccdb1514
  # It links Zycore by a name that carries no headers.
  "CMAKE_C_STANDARD_INCLUDE_DIRECTORIES=${pinned_prefix}/include"
  ZYAN_SYSTEM_ZYCORE=ON ZYDIS_BUILD_DOXYGEN=OFF ZYDIS_BUILD_EXAMPLES=OFF ZYDIS_BUILD_TOOLS=OFF)

# Sets `result` to a folder with the sources of `release`, unpacking them in `work` if need be.
function(pinned_sources result release url sha256 work)
  if(FLOPGATE_SOURCES AND IS_DIRECTORY "${FLOPGATE_SOURCES}/${release}")
    set(${result} "${FLOPGATE_SOURCES}/${release}" PARENT_SCOPE)
    return()
  endif()
  set(archive "${FLOPGATE_SOURCES}/${release}.tar.gz")
  if(NOT FLOPGATE_SOURCES OR NOT EXISTS "${archive}")
    set(archive "${work}/${release}.tar.gz")
    file(DOWNLOAD "${url}" "${archive}" TLS_VERIFY ON INACTIVITY_TIMEOUT 60 STATUS status)
    list(POP_FRONT status code)
    if(NOT code EQUAL 0)
      message(FATAL_ERROR "cannot download ${url}: ${status}\n"
        "Save it as ${release}.tar.gz in a folder, and name that in FLOPGATE_SOURCES")
    endif()
  endif()
  file(SHA256 "${archive}" found)
  if(NOT found STREQUAL sha256)
    message(FATAL_ERROR "${archive} is not the pinned ${release}: its SHA-256 is ${found}, not ${sha256}")
  endif()
  file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${work}/sources")
  file(GLOB folder "${work}/sources/*")
  set(${result} "${folder}" PARENT_SCOPE)
endfunction()

function(pinned_cmake)
  execute_process(COMMAND "${CMAKE_COMMAND}" ${ARGN} RESULT_VARIABLE status
    OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${output}")
  endif()
endfunction()

function(flopgate_build_pinned)
  foreach(name ${ARGN})
    set(options ${pinned_${name}})
    list(POP_FRONT options version url sha256)
    string(REPLACE @ ${version} url "${url}")
    string(MD5 recipe "${pinned_${name}}")
    set(stamp "${pinned_prefix}/built/${name}-${recipe}")
    if(EXISTS "${stamp}")
      continue()
    endif()
    message(NOTICE "Building ${name} ${version}")
    set(work "${pinned_prefix}/work")
    file(REMOVE_RECURSE "${work}")
    pinned_sources(sources ${name}-${version} "${url}" ${sha256} "${work}")
    list(TRANSFORM options PREPEND -D)
    pinned_cmake(-S "${sources}" -B "${work}/build" -G "${CMAKE_GENERATOR}" ${options}
      "-DCMAKE_TOOLCHAIN_FILE=${CMAKE_TOOLCHAIN_FILE}" "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
      "-DCMAKE_INSTALL_PREFIX=${pinned_prefix}" "-DCMAKE_PREFIX_PATH=${pinned_prefix}"
      -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_BUILD_TYPE=MinSizeRel -DBUILD_SHARED_LIBS=OFF
      -DBUILD_TESTING=OFF -DCMAKE_POSITION_INDEPENDENT_CODE=ON)
    pinned_cmake(--build "${work}/build" --target install)
    # For packaging/notices.sh.
    file(GLOB licences "${sources}/COPYING" "${sources}/LICENSE" "${sources}/LICENSE.rst")
    file(COPY ${licences} DESTINATION "${pinned_prefix}/licences/${name}")
    file(WRITE "${pinned_prefix}/licences/${name}.txt" "${name} ${version}, from ${url}\n")
    file(REMOVE_RECURSE "${work}")
    file(WRITE "${stamp}" "")
  endforeach()
endfunction()

# Finds a package, which is built from the pinned `name` if the system has none of this version.
macro(flopgate_find_or_build package version name)
  find_package(${package} ${version} QUIET)
  if(NOT ${package}_FOUND)
    flopgate_build_pinned(${name})
    find_package(${package} ${version} REQUIRED)
  endif()
endmacro()
