// Has the installation's own shmemlab-hipcc build a module for the running backend.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace shmemlab::sim::hip {

struct CompileRequest {
  std::string name;  ///< For messages and reports.
  std::string source;
  std::map<std::string, std::string> headers;  ///< By name.
  std::vector<std::string> expressions;        ///< Each names a kernel or a variable.
  std::vector<std::string> options;

  auto operator<=>(const CompileRequest&) const = default;
};

struct Compiled {
  std::string code;    ///< Empty if it has failed.
  std::string object;  ///< With `-fgpu-rdc`: the same, before it is linked.
  std::string log;
  std::map<std::string, std::string> symbols;  ///< By expression.
};

Compiled compile(const CompileRequest& request);
/// Makes one module of objects and archives, which must leave no symbol undefined.
Compiled link_module(const std::vector<std::string>& inputs);

}  // namespace shmemlab::sim::hip
