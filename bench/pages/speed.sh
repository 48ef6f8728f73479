#!/usr/bin/env bash
# Times a page that --html wrote, in headless Chromium: bench/pages/speed.sh PAGE.html
set -euo pipefail
here=$(dirname "$0")

timed=$(mktemp --suffix .html)
trap 'rm -f "$timed"' EXIT
{
  cat "${1:?name a page}"
  printf '<script>%s</script>' "$(cat "$here/speed.js")"
} >"$timed"
"$here/../../tests/gate/report/chromium.sh" --dump-dom "$timed" 2>/dev/null | sed 's/<[^>]*>//g'
