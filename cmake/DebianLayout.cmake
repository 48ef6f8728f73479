# CPack runs this on the files of the package, to put them as Debian has them.
set(share "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share")
# Below /usr, Debian's zsh looks only here.
file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
execute_process(COMMAND gzip -9n "${share}/man/man1/flopgate.1" COMMAND_ERROR_IS_FATAL ANY)
