#!/bin/bash
set -e
wc -c < "/proc/$PID/environ"
wc -c < "$HOME/.aws/credentials"
scanner --format "$INPUT_FORMAT" .
