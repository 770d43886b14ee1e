# shellcheck shell=bash
need gcc
