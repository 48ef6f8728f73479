#!/bin/sh
pass=0
while [ "$pass" -lt 100 ]; do
  for _ in 1 2 3 4 5 6 7 8 9; do for _ in 1 2 3 4 5 6 7 8 9; do :; done; done
  pass=$((pass + 1))
done
