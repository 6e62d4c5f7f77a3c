#!/bin/bash
set -e
wc -l < /proc/cpuinfo
wc -c < "$HOME/.cache/scanner/db"
scanner --format "$INPUT_FORMAT" .
