// The hidden `shmemlab write-man-pages`, which the build runs.

#include <fmt/format.h>

#include <fstream>

#include "src/settings/settings.hpp"
#include "tools/command/subcommand.hpp"
#include "tools/driver/help.hpp"

namespace shmemlab::tools {
namespace {

std::string roff(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '.' && (escaped.empty() || escaped.back() == '\n')) escaped += "\\&";
    switch (letter) {
      case '\\': escaped += "\\e"; break;
      case '-': escaped += "\\-"; break;
      case '\'': escaped += "\\(aq"; break;
      case '`': escaped += "\\(ga"; break;
      default: escaped += letter;
    }
  }
  return escaped;
}

class ManPage {
 public:
  ManPage(std::string name, std::string_view summary, std::string_view synopsis)
      : name_(std::move(name)) {
    text_ = fmt::format(".TH {} 1 \"\" \"shmemlab {}\"\n.ad l\n.nh\n", roff(upper(name_)),
                        SHMEMLAB_VERSION);
    section("NAME");
    text_ += fmt::format("{} \\- {}\n", roff(name_), roff(summary));
    section("SYNOPSIS");
    text_ += roff(synopsis) + "\n";
  }

  void section(const std::string& title) { text_ += fmt::format(".SH {}\n", upper(title)); }

  void item(std::string_view term, std::string_view meaning) {
    text_ += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(term), roff(meaning));
  }

  /// A footer is notes, then a line that announces the indented examples.
  void add_footer(const std::string& footer) {
    const std::size_t examples = footer.rfind("Example");
    if (examples == std::string::npos) return;
    if (examples != 0) {
      section("NOTES");
      text_ += roff(CLI::detail::trim_copy(footer.substr(0, examples))) + "\n";
    }
    section("EXAMPLES");
    text_ += fmt::format(".nf\n{}\n.fi\n", roff(footer.substr(footer.find('\n', examples) + 1)));
  }

  void write(const std::filesystem::path& folder, const Words& related) {
    section("SEE ALSO");
    text_ += roff(fmt::format("{}(1)", fmt::join(related, "(1), "))) + "\n";
    text_ += ".PP\nThe manual is in share/doc/shmemlab of the installation.\n";
    const std::filesystem::path file = folder / (name_ + ".1");
    if (!(std::ofstream(file) << text_ << std::flush))
      throw UsageError(fmt::format("cannot write '{}'", file.string()));
  }

 private:
  static std::string upper(std::string text) {
    for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
    return text;
  }

  std::string name_;
  std::string text_;
};

std::string term_for(const CLI::Option& option) {
  if (option.get_positional()) {
    const std::string placeholder = option.get_type_name();
    if (placeholder.starts_with('[')) return option.get_name() + " " + placeholder;
    return placeholder.find('|') != std::string::npos ? placeholder : option.get_name();
  }
  Words names;
  for (const std::string& name : option.get_snames()) names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) names.push_back("--" + name);
  return fmt::format("{}{}", fmt::join(names, ", "),
                     needs_value(option) ? " " + option.get_type_name() : "");
}

std::string synopsis_of(const CLI::App& command, const std::string& typed) {
  std::string required;
  std::string operands = shown_subcommands(command).empty() ? "" : " COMMAND ...";
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_positional() || option->get_required())
      (option->get_positional() ? operands : required) += " " + term_for(*option);
  }
  return fmt::format("{}{} [OPTIONS]{}", typed, required, operands);
}

void add_statuses_and_settings(ManPage& page) {
  page.section("EXIT STATUS");
  page.item("0", "Every PE exited with 0.");
  page.item(std::to_string(usage_exit_status), "Bad usage, a bad setting or a bad file.");
  page.item(std::to_string(finding_exit_status),
            "A race, a deadlock or a misuse was found, or the run timed out.");
  page.item("128 + signal", "A PE crashed.");
  page.item("any other", "That of the first PE that failed.");
  for (const settings::Group& group : settings::groups) {
    page.section(group.title);
    for (const Setting* setting : group.members) {
      const std::string limits = setting->default_and_limits();
      page.item(setting->name,
                fmt::format("{}{}{}.", setting->help, limits.empty() ? "" : ": ", limits));
    }
  }
}

/// Returns the page's name.
std::string write_command_pages(const CLI::App& command, const std::string& typed,
                                const std::filesystem::path& folder) {
  std::string name = typed;
  std::ranges::replace(name, ' ', '-');
  ManPage page(name, command.get_description(), synopsis_of(command, typed));
  Words related{command.get_parent() == nullptr ? "shmemlab-hipcc" : "shmemlab"};
  if (!shown_subcommands(command).empty()) page.section("COMMANDS");
  for (const CLI::App* each : shown_subcommands(command)) {
    page.item(each->get_name(), each->get_description());
    related.push_back(write_command_pages(*each, typed + " " + each->get_name(), folder));
  }
  page.section("OPTIONS");
  for (const CLI::Option* option : command.get_options())
    page.item(term_for(*option), option->get_description());
  page.add_footer(command.get_footer());
  if (command.get_parent() == nullptr) add_statuses_and_settings(page);
  page.write(folder, related);
  return name;
}

struct ManRequest {
  const CLI::App* root = nullptr;
  std::string folder;
};

int write_man_pages(const ManRequest& request) {
  std::filesystem::create_directories(request.folder);
  for (const Language language : {Language::c, Language::cxx, Language::hip}) {
    const DriverHelp help = help_for(language);
    ManPage page(help.name, help.summary, help.usage);
    page.section("OPTIONS");
    for (const auto& [flag, meaning] : help.options) page.item(flag, meaning);
    page.add_footer(help.footer);
    page.write(request.folder, {"shmemlab", "shmemlab-run", "clang"});
  }
  write_command_pages(*request.root, request.root->get_name(), request.folder);
  return 0;
}

}  // namespace

void add_man_pages(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("write-man-pages")->group("");
  ManRequest& request = add_action(command, write_man_pages);
  request.root = &app;
  command.add_option("FOLDER", request.folder)->required();
}

}  // namespace shmemlab::tools
