#!/usr/bin/env bash
# Installs the browsers that the tests drive, unless they are there already.
set -euo pipefail

command -v "${CHROMIUM:-chromium}" >/dev/null || { apt-get update -qq && apt-get install -y -qq chromium; }
