#include <regex>
#include <string>
#include <vector>

int parse();
