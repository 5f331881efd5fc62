#pragma once

#include "src/rules/calls.hpp"
