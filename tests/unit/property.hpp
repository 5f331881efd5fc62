// RapidCheck properties as doctest checks, with a fixed seed so that every run tries the same
// cases.
#pragma once

#include <doctest/doctest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <sstream>

namespace shmemlab::test {

template <class Property>
void check_property(const Property& property, int cases = 300) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = cases;
  rc::detail::TestListenerAdapter silent;
  const rc::detail::TestResult result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters, silent);
  std::ostringstream account;
  rc::detail::printResultMessage(result, account);
  CHECK_MESSAGE(result.is<rc::detail::SuccessResult>(), account.str());
}

/// Draws from [lowest, highest], inside a property.
template <class Number>
Number draw(Number lowest, Number highest) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<Number>(lowest, highest + 1));
}

}  // namespace shmemlab::test
