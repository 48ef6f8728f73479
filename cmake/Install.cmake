# Installs the program as the component `gate`. It is included where the target is defined.
include(GNUInstallDirs)

# A build from a clone of a GitHub repository knows where its own Action is.
set(FLOPGATE_ACTION "$ENV{FLOPGATE_ACTION}" CACHE STRING
  "OWNER/REPOSITORY@REF for the workflows that `flopgate init` writes; by default the clone's origin")
function(flopgate_own_action result)
  if(FLOPGATE_ACTION OR NOT EXISTS "${PROJECT_SOURCE_DIR}/.git")
    set(${result} "${FLOPGATE_ACTION}" PARENT_SCOPE)
    return()
  endif()
  set(quietly WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  execute_process(COMMAND git config remote.origin.url OUTPUT_VARIABLE origin ${quietly})
  # Commits of one's own are not on GitHub.
  execute_process(COMMAND git merge-base HEAD origin/HEAD OUTPUT_VARIABLE commit ${quietly})
  if(NOT commit)
    execute_process(COMMAND git rev-parse HEAD OUTPUT_VARIABLE commit ${quietly})
  endif()
  string(REGEX REPLACE "(\\.git)?/+$" "" origin "${origin}/")
  if(origin MATCHES "[/@]github\\.com[:/]([A-Za-z0-9_.-]+/[A-Za-z0-9_.-]+)$")
    set(${result} "${CMAKE_MATCH_1}@${commit}" PARENT_SCOPE)
  endif()
endfunction()
flopgate_own_action(own_action)
target_compile_definitions(flopgate PRIVATE FLOPGATE_ACTION="${own_action}")

# So that libraries outside the system's folders are still found once it is installed.
set_target_properties(flopgate PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS flopgate COMPONENT gate)

function(flopgate_install_generated kind name destination)
  set(file "${CMAKE_CURRENT_BINARY_DIR}/generated.${kind}")
  add_custom_command(TARGET flopgate POST_BUILD
    COMMAND flopgate --generate ${kind} > "${file}" BYPRODUCTS "${file}" VERBATIM)
  install(FILES "${file}" DESTINATION "${destination}" RENAME ${name} COMPONENT gate)
endfunction()
flopgate_install_generated(man flopgate.1 "${CMAKE_INSTALL_MANDIR}/man1")
flopgate_install_generated(bash flopgate "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
flopgate_install_generated(zsh _flopgate "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")
flopgate_install_generated(fish flopgate.fish "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")

install(FILES "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/CONTRIBUTING.md"
  TYPE DOC COMPONENT gate)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/docs" TYPE DOC COMPONENT gate)
