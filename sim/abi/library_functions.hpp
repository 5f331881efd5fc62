// The functions of the C and C++ libraries whose buffers `check` sees, but for `memcpy` and its
// like, which the plugin marks as it does loads and stores.
#pragma once

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>

#include <cstdarg>
#include <ctime>

#include "sim/abi/buffers.hpp"

namespace shmemlab::sim::abi {

/// Stands for the symbol of a call of `memcmp` whose result is only compared with zero.
inline constexpr std::string_view memcmp_for_equality = "memcmp == 0";

namespace library_table {

using enum Buffer::Shape;
using enum Buffer::Condition;
using Seed48 = std::array<unsigned short, 3>;
using DescriptorPair = std::array<int, 2>;

constexpr Buffer reads(Operand pointer, Buffer::Shape shape = counted) { return {shape, pointer}; }
constexpr Buffer copies(Operand pointer, Buffer::Shape shape = counted) {
  return {shape, pointer, false, true};
}
constexpr Buffer writes(Operand pointer, Buffer::Shape shape = counted) {
  return {shape, pointer, true};
}
constexpr Buffer sized_by(Operand pointer, Operand length) {
  return writes(pointer, sized).with(length, sizeof(socklen_t)).when(not_negative);
}
constexpr Buffer from_list(Buffer format) {
  return format.with(static_cast<Operand>(format.pointer + 1), sizeof(std::va_list));
}
constexpr Buffer prints(Operand format) { return reads(format, printed); }
constexpr Buffer prints_list(Operand format) { return from_list(prints(format)); }
constexpr Buffer scans(Operand format) { return reads(format, scanned); }
constexpr Buffer scans_list(Operand format) { return from_list(scans(format)); }
constexpr Buffer wide(Buffer narrow) { return narrow.as<wchar_t>(); }
template <class Value>
constexpr LibraryFunction extractor(std::string_view symbol) {
  return {symbol, {writes(1).as<Value>().when(stream_had_input)}, "operator>>"};
}

// clang-format off
inline constexpr LibraryFunction functions[] = {
  // Strings.
  {"strlen", {reads(0, text)}},
  {"strdup", {reads(0, text)}},
  {"strrchr", {reads(0, text)}},
  {"rindex", {reads(0, text)}},
  {"strnlen", {reads(0, text).at_most(1)}},
  {"strndup", {reads(0, text).at_most(1)}},
  {"strcpy", {reads(1, text), writes(0, text)}},
  {"stpcpy", {reads(1, text), writes(0, text)}},
  {"strncpy", {reads(1, text).at_most(2), writes(0).of(2)}},
  {"stpncpy", {reads(1, text).at_most(2), writes(0).of(2)}},
  {"strlcpy", {reads(1, text), writes(0, text).at_most(2)}},
  {"strcat", {reads(1, text), writes(0, appended).with(1)}},
  {"strncat", {reads(1, text).at_most(2), writes(0, appended).with(1).at_most(2)}},
  {"strcmp", {reads(0, compared).with(1)}},
  {"strncmp", {reads(0, compared).with(1).at_most(2)}},
  {"strcasecmp", {reads(0, case_blind).with(1)}},
  {"strncasecmp", {reads(0, case_blind).with(1).at_most(2)}},
  {"strcoll", {reads(0, text), reads(1, text)}},
  {"strverscmp", {reads(0, text), reads(1, text)}},
  {"strxfrm", {reads(1, text), writes(0, terminated).of(its_result).at_most(2)}},
  {"strchr", {reads(0, found)}},
  {"strchrnul", {reads(0, found)}},
  {"index", {reads(0, found)}},
  {"strpbrk", {reads(0, found), reads(1, text)}},
  {"strstr", {reads(0, found).with(1), reads(1, text)}},
  {"strcasestr", {reads(0, found).with(1), reads(1, text)}},
  {"strspn", {reads(0, terminated).of(its_result), reads(1, text)}},
  {"strcspn", {reads(0, terminated).of(its_result), reads(1, text)}},
  {"memcmp", {reads(0, ordered).with(1).of(2)}},
  {memcmp_for_equality, {reads(0, equated).with(1).of(2)}, "memcmp"},
  {"bcmp", {reads(0, equated).with(1).of(2)}},
  {"memchr", {reads(0, found_byte).at_most(2)}},
  {"rawmemchr", {reads(0, found_byte)}},
  {"memrchr", {reads(0, found_last).at_most(2)}},
  {"memmem", {reads(0, found_byte).of(3).at_most(1), reads(2).of(3)}},
  {"memccpy", {writes(0, copied).with(1).at_most(3)}},
  {"explicit_bzero", {writes(0).of(1)}},
  {"swab", {copies(0).of(2), writes(1).of(2)}},
  {"strtok", {reads(1, text), writes(0, token)}},
  {"strtok_r", {reads(1, text), writes(0, token).with(2), writes(2).as<char*>()}},
  {"strsep",
   {reads(1, text), writes(its_result, token).with(0), writes(0).as<char*>().when(not_zero)}},
  {"wcslen", {reads(0, text).as<wchar_t>()}},
  {"wcsnlen", {wide(reads(0, text).at_most(1))}},
  {"wcsdup", {reads(0, text).as<wchar_t>()}},
  {"wcscpy", {reads(1, text).as<wchar_t>(), writes(0, text).as<wchar_t>()}},
  {"wcsncpy", {reads(1, text).at_most(2).as<wchar_t>(), writes(0).of(2).as<wchar_t>()}},
  {"wmemcpy", {copies(1).of(2).as<wchar_t>(), writes(0).of(2).as<wchar_t>()}},
  {"wmemmove", {copies(1).of(2).as<wchar_t>(), writes(0).of(2).as<wchar_t>()}},
  {"wmemcmp", {wide(reads(0, ordered).with(1).of(2))}},
  {"wmemset", {writes(0).of(2).as<wchar_t>()}},

  // Numbers, sorting and searching.
  {"atoi", {reads(0, integer)}},
  {"atol", {reads(0, integer)}},
  {"atoll", {reads(0, integer)}},
  {"atof", {reads(0, real)}},
  {"strtol", {reads(0, integer).of(2), writes(1).as<char*>()}},
  {"strtoll", {reads(0, integer).of(2), writes(1).as<char*>()}},
  {"strtoul", {reads(0, integer).of(2), writes(1).as<char*>()}},
  {"strtoull", {reads(0, integer).of(2), writes(1).as<char*>()}},
  {"strtoimax", {reads(0, integer).of(2), writes(1).as<char*>()}},
  {"strtoumax", {reads(0, integer).of(2), writes(1).as<char*>()}},
  {"strtof", {reads(0, real), writes(1).as<char*>()}},
  {"strtod", {reads(0, real), writes(1).as<char*>()}},
  {"strtold", {reads(0, real), writes(1).as<char*>()}},
  {"frexp", {writes(1).as<int>()}},
  {"frexpf", {writes(1).as<int>()}},
  {"frexpl", {writes(1).as<int>()}},
  {"remquo", {writes(2).as<int>()}},
  {"remquof", {writes(2).as<int>()}},
  {"remquol", {writes(2).as<int>()}},
  {"modff", {writes(1).as<float>()}},
  {"sincosf", {writes(1).as<float>(), writes(2).as<float>()}},
  {"modf", {writes(1).as<double>()}},
  {"sincos", {writes(1).as<double>(), writes(2).as<double>()}},
  {"rand_r", {writes(0, updated).as<unsigned>()}},
  {"erand48", {writes(0, updated).as<Seed48>()}},
  {"nrand48", {writes(0, updated).as<Seed48>()}},
  {"jrand48", {writes(0, updated).as<Seed48>()}},
  {"getrandom", {writes(0).of(its_result)}},
  {"getentropy", {writes(0).of(1).when(zero)}},
  {"arc4random_buf", {writes(0).of(1)}},
  {"qsort", {writes(0).of(1, 2)}},
  {"qsort_r", {writes(0).of(1, 2)}},

  // Descriptors and sockets.
  {"read", {writes(1).of(its_result)}},
  {"pread", {writes(1).of(its_result)}},
  {"write", {copies(1).of(its_result)}},
  {"pwrite", {copies(1).of(its_result)}},
  {"send", {copies(1).of(its_result)}},
  {"readv", {writes(1, parts).of(2)}},
  {"preadv", {writes(1, parts).of(2)}},
  {"preadv2", {writes(1, parts).of(2)}},
  {"preadv64v2", {writes(1, parts).of(2)}},
  {"writev", {copies(1, parts).of(2)}},
  {"pwritev", {copies(1, parts).of(2)}},
  {"pwritev2", {copies(1, parts).of(2)}},
  {"pwritev64v2", {copies(1, parts).of(2)}},
  {"recv", {writes(1).of(its_result).at_most(2)}},
  {"recvfrom", {writes(1).of(its_result).at_most(2), sized_by(4, 5)}},
  {"sendto", {copies(1).of(its_result), copies(4).of(5).when(not_negative)}},
  {"recvmsg", {writes(1, message).with(1, sizeof(msghdr)).when(not_negative)}},
  {"sendmsg", {copies(1, message).when(not_negative)}},
  {"recvmmsg", {writes(1, messages)}},
  {"sendmmsg", {copies(1, messages)}},
  {"bind", {copies(1).of(2).when(zero)}},
  {"connect", {copies(1).of(2).when(zero)}},
  {"accept", {sized_by(1, 2)}},
  {"accept4", {sized_by(1, 2)}},
  {"getsockname", {sized_by(1, 2)}},
  {"getpeername", {sized_by(1, 2)}},
  {"getsockopt", {sized_by(3, 4)}},
  {"setsockopt", {copies(3).of(4).when(zero)}},
  {"pipe", {writes(0).as<DescriptorPair>().when(zero)}},
  {"pipe2", {writes(0).as<DescriptorPair>().when(zero)}},
  {"socketpair", {writes(3).as<DescriptorPair>().when(zero)}},

  // Files.
  {"fread", {writes(0).of(1, its_result)}},
  {"fwrite", {copies(0).of(1, its_result)}},
  {"fgets", {writes(0, text).at_most(1).when(not_zero)}},
  {"fgetws", {writes(0, text).at_most(1).when(not_zero).as<wchar_t>()}},
  {"getline", {writes(0).as<char*>(), writes(1).as<size_t>(), writes(0, allocated)}},
  {"getdelim", {writes(0).as<char*>(), writes(1).as<size_t>(), writes(0, allocated)}},
  {"puts", {reads(0, text)}},
  {"fputs", {reads(0, text)}},
  {"perror", {reads(0, text)}},
  {"fputws", {reads(0, text).as<wchar_t>()}},
  {"fopen", {reads(0, text), reads(1, text)}},
  {"freopen", {reads(0, text), reads(1, text)}},
  {"popen", {reads(0, text), reads(1, text)}},
  {"rename", {reads(0, text), reads(1, text)}},
  {"open", {reads(0, text)}},
  {"creat", {reads(0, text)}},
  {"access", {reads(0, text)}},
  {"unlink", {reads(0, text)}},
  {"remove", {reads(0, text)}},
  {"mkdir", {reads(0, text)}},
  {"rmdir", {reads(0, text)}},
  {"chdir", {reads(0, text)}},
  {"opendir", {reads(0, text)}},
  {"truncate", {reads(0, text)}},
  {"system", {reads(0, text)}},
  {"getenv", {reads(0, text)}},
  {"setenv", {reads(0, text), reads(1, text)}},
  {"openat", {reads(1, text)}},
  {"mkstemp", {reads(0, text), writes(0, text)}},
  {"mkdtemp", {reads(0, text), writes(0, text)}},
  {"stat", {reads(0, text), writes(1).as<struct stat>().when(zero)}},
  {"lstat", {reads(0, text), writes(1).as<struct stat>().when(zero)}},
  {"fstat", {writes(1).as<struct stat>().when(zero)}},
  {"readlink", {reads(0, text), writes(1).of(its_result)}},
  {"realpath", {reads(0, text), writes(1, text).when(not_zero)}},
  {"getcwd", {writes(0, text).when(not_zero)}},
  {"gethostname", {writes(0, text).at_most(1).when(zero)}},

  // Formats.
  {"printf", {prints(0)}},
  {"vprintf", {prints_list(0)}},
  {"fprintf", {prints(1)}},
  {"dprintf", {prints(1)}},
  {"syslog", {prints(1)}},
  {"vfprintf", {prints_list(1)}},
  {"vdprintf", {prints_list(1)}},
  {"vsyslog", {prints_list(1)}},
  {"sprintf", {prints(1), writes(0, terminated).of(its_result)}},
  {"snprintf", {prints(2), writes(0, terminated).of(its_result).at_most(1)}},
  {"asprintf", {prints(1), writes(0).as<char*>(), writes(0, allocated)}},
  {"wprintf", {prints(0).as<wchar_t>()}},
  {"fwprintf", {prints(1).as<wchar_t>()}},
  {"swprintf", {prints(2).as<wchar_t>(), writes(0, terminated).of(its_result).as<wchar_t>()}},
  {"vsprintf", {prints_list(1), writes(0, terminated).of(its_result)}},
  {"vsnprintf", {prints_list(2), writes(0, terminated).of(its_result).at_most(1)}},
  {"vasprintf", {prints_list(1), writes(0).as<char*>(), writes(0, allocated)}},
  {"vwprintf", {prints_list(0).as<wchar_t>()}},
  {"vfwprintf", {prints_list(1).as<wchar_t>()}},
  {"vswprintf", {prints_list(2).as<wchar_t>(), writes(0, terminated).of(its_result).as<wchar_t>()}},
  {"scanf", {scans(0)}},
  {"fscanf", {scans(1)}},
  {"sscanf", {reads(0, text), scans(1)}},
  {"wscanf", {scans(0).as<wchar_t>()}},
  {"fwscanf", {scans(1).as<wchar_t>()}},
  {"swscanf", {reads(0, text).as<wchar_t>(), scans(1).as<wchar_t>()}},
  {"vscanf", {scans_list(0)}},
  {"vfscanf", {scans_list(1)}},
  {"vsscanf", {reads(0, text), scans_list(1)}},
  {"vwscanf", {scans_list(0).as<wchar_t>()}},
  {"vfwscanf", {scans_list(1).as<wchar_t>()}},
  {"vswscanf", {reads(0, text).as<wchar_t>(), scans_list(1).as<wchar_t>()}},

  // Time.
  {"time", {writes(0).as<time_t>()}},
  {"gettimeofday", {writes(0).as<timeval>().when(zero)}},
  {"clock_gettime", {writes(1).as<timespec>().when(zero)}},
  {"clock_getres", {writes(1).as<timespec>().when(zero)}},
  {"timespec_get", {writes(0).as<timespec>().when(not_zero)}},
  {"localtime", {reads(0).as<time_t>()}},
  {"gmtime", {reads(0).as<time_t>()}},
  {"ctime", {reads(0).as<time_t>()}},
  {"localtime_r", {reads(0).as<time_t>(), writes(1).as<tm>().when(not_zero)}},
  {"gmtime_r", {reads(0).as<time_t>(), writes(1).as<tm>().when(not_zero)}},
  {"ctime_r", {reads(0).as<time_t>(), writes(1, text).when(not_zero)}},
  {"mktime", {writes(0).as<tm>()}},
  {"timegm", {writes(0).as<tm>()}},
  {"strftime", {reads(2, text), writes(0, terminated).of(its_result).when(not_zero)}},

  // The streams and strings that libstdc++ has compiled already. The rest is in its headers.
  {"_ZNSo5writeEPKcl", {copies(1).of(2)}, "ostream::write"},
  {"_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l",
   {reads(1).of(2)}, "operator<<"},
  {"_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc", {reads(1, text)}, "operator<<"},
  {"_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKa", {reads(1, text)}, "operator<<"},
  {"_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKh", {reads(1, text)}, "operator<<"},
  {"_ZStlsIcSt11char_traitsIcESaIcEERSt13basic_ostreamIT_T0_ES7_"
   "RKNSt7__cxx1112basic_stringIS4_S5_T1_EE",
   {reads(1, std_string)}, "operator<<"},
  {"_ZNSi4readEPcl", {writes(1, extracted)}, "istream::read"},
  {"_ZNSi8readsomeEPcl", {writes(1, extracted)}, "istream::readsome"},
  {"_ZNSi3getERc", {writes(1, extracted)}, "istream::get"},
  {"_ZNSi3getEPcl", {writes(1, text).at_most(2)}, "istream::get"},
  {"_ZNSi3getEPclc", {writes(1, text).at_most(2)}, "istream::get"},
  {"_ZNSi7getlineEPcl", {writes(1, text).at_most(2)}, "istream::getline"},
  {"_ZNSi7getlineEPclc", {writes(1, text).at_most(2)}, "istream::getline"},
  extractor<bool>("_ZNSirsERb"),
  extractor<short>("_ZNSirsERs"),
  extractor<short>("_ZNSirsERt"),
  extractor<int>("_ZNSirsERi"),
  extractor<int>("_ZNSirsERj"),
  extractor<long>("_ZNSirsERl"),
  extractor<long>("_ZNSirsERm"),
  extractor<long>("_ZNSirsERx"),
  extractor<long>("_ZNSirsERy"),
  extractor<float>("_ZNSirsERf"),
  extractor<double>("_ZNSirsERd"),
  extractor<long double>("_ZNSirsERe"),
  extractor<void*>("_ZNSirsERPv"),
  extractor<char>("_ZStrsIcSt11char_traitsIcEERSt13basic_istreamIT_T0_ES6_RS3_"),
  extractor<char>("_ZStrsISt11char_traitsIcEERSt13basic_istreamIcT_ES5_Ra"),
  extractor<char>("_ZStrsISt11char_traitsIcEERSt13basic_istreamIcT_ES5_Rh"),
  {"_ZSt17__istream_extractRSiPcl", {writes(1, text).when(stream_had_input)}, "operator>>"},
  {"_ZStrsIcSt11char_traitsIcEERSt13basic_istreamIT_T0_ES6_PS3_",
   {writes(1, text).when(stream_had_input)}, "operator>>"},
  {"_ZStrsIcSt11char_traitsIcESaIcEERSt13basic_istreamIT_T0_ES7_"
   "RNSt7__cxx1112basic_stringIS4_S5_T1_EE",
   {writes(1, std_string).when(stream_had_input)}, "operator>>"},
  {"_ZSt7getlineIcSt11char_traitsIcESaIcEERSt13basic_istreamIT_T0_ES7_"
   "RNSt7__cxx1112basic_stringIS4_S5_T1_EE",
   {writes(1, std_string).when(stream_had_input)}, "std::getline"},
  {"_ZSt7getlineIcSt11char_traitsIcESaIcEERSt13basic_istreamIT_T0_ES7_"
   "RNSt7__cxx1112basic_stringIS4_S5_T1_EES4_",
   {writes(1, std_string).when(stream_had_input)}, "std::getline"},
  {"_ZNSt15basic_streambufIcSt11char_traitsIcEE5sputnEPKcl",
   {copies(1).of(its_result)}, "streambuf::sputn"},
  {"_ZNSt15basic_streambufIcSt11char_traitsIcEE5sgetnEPcl",
   {writes(1).of(its_result)}, "streambuf::sgetn"},
  {"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE6appendEPKcm",
   {copies(1).of(2)}, "string::append"},
  {"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE9_M_appendEPKcm",
   {copies(1).of(2)}, "string::append"},
  {"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE6appendEPKc",
   {reads(1, text)}, "string::append"},
  {"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEpLEPKc",
   {reads(1, text)}, "string::append"},
  {"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE6assignEPKcm",
   {copies(1).of(2)}, "string::assign"},
  {"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE6assignEPKc",
   {reads(1, text)}, "string::assign"},
  {"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEaSEPKc",
   {reads(1, text)}, "string::assign"},
  {"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEC1EPKcmRKS3_",
   {copies(1).of(2)}, "std::string"},
  {"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE13_S_copy_charsEPcPKcS7_",
   {copies(1, range).with(2)}, "std::string"},
  {"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE13_S_copy_charsEPcS5_S5_",
   {copies(1, range).with(2)}, "std::string"},
  {"_ZNKSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE4copyEPcmm",
   {writes(1).of(its_result)}, "string::copy"},
  {"_ZNKSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE7compareEPKc",
   {reads(1, text)}, "string::compare"},

  // Their wide forms.
  {"_ZNSt13basic_ostreamIwSt11char_traitsIwEE5writeEPKwl", {wide(copies(1).of(2))}, "ostream::write"},
  {"_ZSt16__ostream_insertIwSt11char_traitsIwEERSt13basic_ostreamIT_T0_ES6_PKS3_l",
   {wide(reads(1).of(2))}, "operator<<"},
  {"_ZStlsIwSt11char_traitsIwEERSt13basic_ostreamIT_T0_ES6_PKS3_",
   {wide(reads(1, text))}, "operator<<"},
  {"_ZStlsIwSt11char_traitsIwEERSt13basic_ostreamIT_T0_ES6_PKc", {reads(1, text)}, "operator<<"},
  {"_ZStlsIwSt11char_traitsIwESaIwEERSt13basic_ostreamIT_T0_ES7_"
   "RKNSt7__cxx1112basic_stringIS4_S5_T1_EE",
   {wide(reads(1, std_string))}, "operator<<"},
  {"_ZNSt13basic_istreamIwSt11char_traitsIwEE4readEPwl",
   {wide(writes(1, extracted))}, "istream::read"},
  {"_ZNSt13basic_istreamIwSt11char_traitsIwEE8readsomeEPwl",
   {wide(writes(1, extracted))}, "istream::readsome"},
  {"_ZNSt13basic_istreamIwSt11char_traitsIwEE3getERw", {wide(writes(1, extracted))}, "istream::get"},
  {"_ZNSt13basic_istreamIwSt11char_traitsIwEE3getEPwl",
   {wide(writes(1, text).at_most(2))}, "istream::get"},
  {"_ZNSt13basic_istreamIwSt11char_traitsIwEE3getEPwlw",
   {wide(writes(1, text).at_most(2))}, "istream::get"},
  {"_ZNSt13basic_istreamIwSt11char_traitsIwEE7getlineEPwl",
   {wide(writes(1, text).at_most(2))}, "istream::getline"},
  {"_ZNSt13basic_istreamIwSt11char_traitsIwEE7getlineEPwlw",
   {wide(writes(1, text).at_most(2))}, "istream::getline"},
  extractor<bool>("_ZNSt13basic_istreamIwSt11char_traitsIwEErsERb"),
  extractor<short>("_ZNSt13basic_istreamIwSt11char_traitsIwEErsERs"),
  extractor<short>("_ZNSt13basic_istreamIwSt11char_traitsIwEErsERt"),
  extractor<int>("_ZNSt13basic_istreamIwSt11char_traitsIwEErsERi"),
  extractor<int>("_ZNSt13basic_istreamIwSt11char_traitsIwEErsERj"),
  extractor<long>("_ZNSt13basic_istreamIwSt11char_traitsIwEErsERl"),
  extractor<long>("_ZNSt13basic_istreamIwSt11char_traitsIwEErsERm"),
  extractor<long>("_ZNSt13basic_istreamIwSt11char_traitsIwEErsERx"),
  extractor<long>("_ZNSt13basic_istreamIwSt11char_traitsIwEErsERy"),
  extractor<float>("_ZNSt13basic_istreamIwSt11char_traitsIwEErsERf"),
  extractor<double>("_ZNSt13basic_istreamIwSt11char_traitsIwEErsERd"),
  extractor<long double>("_ZNSt13basic_istreamIwSt11char_traitsIwEErsERe"),
  extractor<void*>("_ZNSt13basic_istreamIwSt11char_traitsIwEErsERPv"),
  extractor<wchar_t>("_ZStrsIwSt11char_traitsIwEERSt13basic_istreamIT_T0_ES6_RS3_"),
  {"_ZSt17__istream_extractIwSt11char_traitsIwEEvRSt13basic_istreamIT_T0_EPS3_l",
   {wide(writes(1, text).when(stream_had_input))}, "operator>>"},
  {"_ZStrsIwSt11char_traitsIwEERSt13basic_istreamIT_T0_ES6_PS3_",
   {wide(writes(1, text).when(stream_had_input))}, "operator>>"},
  {"_ZStrsIwSt11char_traitsIwESaIwEERSt13basic_istreamIT_T0_ES7_"
   "RNSt7__cxx1112basic_stringIS4_S5_T1_EE",
   {wide(writes(1, std_string).when(stream_had_input))}, "operator>>"},
  {"_ZSt7getlineIwSt11char_traitsIwESaIwEERSt13basic_istreamIT_T0_ES7_"
   "RNSt7__cxx1112basic_stringIS4_S5_T1_EE",
   {wide(writes(1, std_string).when(stream_had_input))}, "std::getline"},
  {"_ZSt7getlineIwSt11char_traitsIwESaIwEERSt13basic_istreamIT_T0_ES7_"
   "RNSt7__cxx1112basic_stringIS4_S5_T1_EES4_",
   {wide(writes(1, std_string).when(stream_had_input))}, "std::getline"},
  {"_ZNSt15basic_streambufIwSt11char_traitsIwEE5sputnEPKwl",
   {wide(copies(1).of(its_result))}, "streambuf::sputn"},
  {"_ZNSt15basic_streambufIwSt11char_traitsIwEE5sgetnEPwl",
   {wide(writes(1).of(its_result))}, "streambuf::sgetn"},
};
// clang-format on

}  // namespace library_table

inline constexpr const auto& library_functions = library_table::functions;

}  // namespace shmemlab::sim::abi
