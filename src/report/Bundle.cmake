# cmake -DWEB=FOLDER -DOUTPUT=FILE.c -P Bundle.cmake
#
# Joins the modules that web/main.js needs into one script, each in a scope of its own, and web/style/
# into one style sheet. It knows only these, at the start of a line, and refuses anything else:
#
#   import { a, b } from './path.js';
#   export [async] function|class|const NAME
cmake_minimum_required(VERSION 3.16)

set(import_pattern "\nimport ({[A-Za-z0-9_, \t\n]*}) from '(\\.[^']*)'")
set(export_pattern "\nexport ((async function|function|class|const) ([A-Za-z0-9_]+))")

# Adds a module to the property "script", after all that it imports.
function(add_module path importers)
  get_property(added GLOBAL PROPERTY added)
  if(path IN_LIST added)
    return()
  elseif(path IN_LIST importers)
    message(FATAL_ERROR "web/${path} imports itself, through ${importers}")
  endif()
  file(READ "${WEB}/${path}" text)
  string(PREPEND text "\n")
  get_filename_component(folder "${WEB}/${path}" DIRECTORY)

  while(text MATCHES "${import_pattern}")
    set(statement "${CMAKE_MATCH_0}")
    set(names "${CMAKE_MATCH_1}")
    get_filename_component(other "${CMAKE_MATCH_2}" ABSOLUTE BASE_DIR "${folder}")
    file(RELATIVE_PATH other "${WEB}" "${other}")
    string(REPLACE "${statement}" "\nconst ${names} = modules['${other}']" text "${text}")
    add_module("${other}" "${importers};${path}")
  endwhile()

  string(REGEX MATCHALL "${export_pattern}" exports "${text}")
  list(TRANSFORM exports REPLACE ".* " "")
  list(JOIN exports ", " exports)
  string(REGEX REPLACE "${export_pattern}" "\n\\1" text "${text}")
  if(text MATCHES "\n((import|export) [^\n]*)")
    message(FATAL_ERROR "web/${path}: cannot bundle '${CMAKE_MATCH_1}'")
  endif()

  set_property(GLOBAL APPEND PROPERTY added "${path}")
  set_property(GLOBAL APPEND_STRING PROPERTY script
    "modules['${path}'] = (() => {${text}return { ${exports} };\n})();\n")
endfunction()

function(as_c ret bytes)
  string(REGEX REPLACE "(................................)" "\\1\n" bytes "${bytes}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
  set(${ret} "${bytes}" PARENT_SCOPE)
endfunction()

# The page's security policy names each by its hash.
function(write_asset name text)
  # A browser would hash, or end the element, differently.
  string(REPLACE "\r" "" text "${text}")
  string(TOLOWER "${text}" lower)
  if(lower MATCHES "</script|</style|<!--")
    message(FATAL_ERROR "web/: '${CMAKE_MATCH_0}' cannot stand within a page")
  endif()
  file(WRITE "${OUTPUT}.part" "${text}")
  file(READ "${OUTPUT}.part" bytes HEX)
  file(SHA256 "${OUTPUT}.part" hash)
  file(REMOVE "${OUTPUT}.part")
  as_c(bytes "${bytes}")
  as_c(hash "${hash}")
  file(APPEND "${OUTPUT}.new"
    "const struct asset ${name} = { (const unsigned char[]){\n${bytes} 0 }, {\n${hash}} };\n")
endfunction()

add_module(main.js "")
get_property(script GLOBAL PROPERTY script)
file(GLOB sheets "${WEB}/style/*.css")
foreach(sheet ${sheets})
  file(READ "${sheet}" text)
  string(APPEND style "${text}")
endforeach()

file(WRITE "${OUTPUT}.new" "#include \"report/assets.h\"\n")
write_asset(report_script "\nconst modules = {};\n${script}")
write_asset(report_style "\n${style}")
file(RENAME "${OUTPUT}.new" "${OUTPUT}")
