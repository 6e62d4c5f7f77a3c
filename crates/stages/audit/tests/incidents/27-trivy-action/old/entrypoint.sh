#!/bin/bash
set -e
scanner --format "$INPUT_FORMAT" .
