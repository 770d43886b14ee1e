# shellcheck shell=bash
project
compile_traces before after
