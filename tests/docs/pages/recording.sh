# shellcheck shell=bash
cp "$SOURCE/tests/docs/given/app.c" app.cpp
sed -i 's/__has_include(.*)/0/' app.cpp
