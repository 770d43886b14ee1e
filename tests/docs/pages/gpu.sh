# shellcheck shell=bash
needs_check openacc
