# shellcheck shell=bash
cp "$SOURCE/tests/docs/given/app.c" .
