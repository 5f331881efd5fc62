// `shmemlab completion`, and the hidden `shmemlab complete` that the shells' scripts call.

#include <fmt/core.h>

#include <fstream>
#include <iostream>
#include <map>
#include <utility>

#include "src/backend/misuse.hpp"
#include "src/settings/settings.hpp"
#include "tools/command/subcommand.hpp"
#include "tools/driver/installation.hpp"

namespace shmemlab::tools {
namespace {

/// Follows the words before the cursor, and prints what the last one may become.
class Completer {
 public:
  Completer(const CLI::App& root, std::string word) : command_(&root), word_(std::move(word)) {}

  void follow(const std::string& word) {
    // Bash makes three words of --name=value.
    if (word == "=") {
      in_value_ = awaited_ == nullptr;
    } else if (std::exchange(in_value_, false) || std::exchange(awaited_, nullptr) != nullptr) {
      return;
    } else if (word.starts_with('-') && !in_program_) {
      const CLI::Option* option = command_->get_option_no_throw(word);
      if (option != nullptr && needs_value(*option)) awaited_ = option;
    } else if (const CLI::App* subcommand = subcommand_called(word)) {
      command_ = subcommand;
    } else {
      in_program_ = command_->get_option_no_throw("PROGRAM") != nullptr;
    }
  }

  void print_candidates() {
    if (word_ == "=") word_.clear();
    if (awaited_ != nullptr) return offer_values(*awaited_, "");
    if (in_value_ || in_program_) return offer_files();
    if (const std::size_t equals = word_.find('='); equals != std::string::npos) {
      const CLI::Option* option = command_->get_option_no_throw(word_.substr(0, equals));
      if (option != nullptr) offer_values(*option, word_.substr(0, equals + 1));
      return;
    }
    for (const CLI::App* each : shown_subcommands(*command_))
      offer(each->get_name(), each->get_description());
    for (const CLI::Option* option : command_->get_options()) offer_option(*option);
  }

 private:
  [[nodiscard]] const CLI::App* subcommand_called(const std::string& name) const {
    for (const CLI::App* each : shown_subcommands(*command_)) {
      if (each->get_name() == name) return each;
    }
    return nullptr;
  }

  void offer(const std::string& candidate, std::string_view help = {}) const {
    if (candidate.starts_with(word_))
      fmt::print("{}{}{}\n", candidate, help.empty() ? "" : "\t", help);
  }

  static void offer_files() { fmt::print(":files\n"); }

  void offer_option(const CLI::Option& option) const {
    if (!word_.starts_with('-')) {
      if (option.get_positional()) offer_values(option, "");
      return;
    }
    for (const std::string& name : option.get_snames()) offer("-" + name, option.get_description());
    for (const std::string& name : option.get_lnames())
      offer("--" + name, option.get_description());
  }

  void offer_values(const CLI::Option& option, const std::string& lead) const {
    for (const RuleInfo& rule : all_rules()) {
      if (option.check_lname("allow") && rule.survivable) offer(lead + std::string(rule.name));
    }
    for (const Setting* setting : settings::tunables) {
      if (option.check_lname("env")) offer(lead + setting->name + "=", setting->help);
    }
    const std::string placeholder = option.get_type_name();
    bool has_choices = false;
    for (const std::string& choice : CLI::detail::split(placeholder, '|')) {
      const bool literal = !choice.empty() && std::islower(choice.front()) != 0;
      if (literal) offer(lead + choice);
      has_choices = has_choices || literal;
    }
    if (placeholder.find("FILE") != std::string::npos ||
        (option.get_positional() && !has_choices)) {
      offer_files();
    }
  }

  const CLI::App* command_;
  std::string word_;
  const CLI::Option* awaited_ = nullptr;  ///< The option whose value comes next.
  bool in_value_ = false;    ///< After an `=` that follows no such option, as in `--env NAME=`.
  bool in_program_ = false;  ///< The remaining words are the program's.
};

struct TypedWords {
  const CLI::App* root = nullptr;
  Words words;
};

int print_candidates(const TypedWords& typed) {
  Completer completer(*typed.root, typed.words.empty() ? "" : typed.words.back());
  for (std::size_t i = 0; i + 1 < typed.words.size(); ++i) completer.follow(typed.words[i]);
  completer.print_candidates();
  return 0;
}

int print_script(const std::string& shell) {
  const std::map<std::string, const char*> scripts{
      {"bash", "share/bash-completion/completions/shmemlab"},
      {"zsh", "share/zsh/site-functions/_shmemlab"},
      {"fish", "share/fish/vendor_completions.d/shmemlab.fish"}};
  if (!scripts.contains(shell))
    throw UsageError(fmt::format("the shell is '{}', but must be one of bash|zsh|fish", shell));
  const std::filesystem::path file = installed_file(scripts.at(shell));
  std::ifstream script(file);
  if (!script) throw UsageError(fmt::format("cannot read '{}'", file.string()));
  // Zsh's file is the body of a function.
  if (shell == "zsh") std::cout << "_shmemlab() {\n";
  std::cout << script.rdbuf();
  if (shell == "zsh") std::cout << "}\ncompdef _shmemlab shmemlab\n";
  return 0;
}

}  // namespace

void add_completion(CLI::App& app) {
  CLI::App& script = add_subcommand(
      app, {"completion",
            "Print the script with which a shell completes this command",
            {"source <(shmemlab completion bash)", "shmemlab completion fish | source"}});
  script.add_option("SHELL", add_action(script, print_script), "The shell")
      ->type_name("bash|zsh|fish")
      ->required();

  CLI::App& hidden = *app.add_subcommand("complete")->group("");
  TypedWords& typed = add_action(hidden, print_candidates);
  typed.root = &app;
  hidden.add_option("WORDS", typed.words);
}

}  // namespace shmemlab::tools
