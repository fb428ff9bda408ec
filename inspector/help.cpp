// The table of commands, with what each says of itself.
#include <array>

#include "commands.hpp"

namespace shipscan::inspector {
namespace {

constexpr std::string_view kCheck = R"(usage: shipscan check [OPTIONS] PROGRAM
       shipscan check [OPTIONS] SCRIPT.py[:NAME] [ARGS...]
       shipscan check [OPTIONS] MODULE:OBJECT [-- ARGS...]

Says what would keep a job's tasks from reaching their workers.

  PROGRAM          A C++ executable or shared library with debug info. Nothing is run. Checks every
                   type that it passes to inspect, require, pack or launch, or those that --type
                   and --lambda name, for members that can hold a handle.
  SCRIPT.py        Runs the script as __main__ up to its first ship point, and stops before any
                   worker starts. THE SCRIPT'S TOP-LEVEL CODE RUNS; what it prints goes to stderr.
                   Options come before the script: all that follows it is the script's own.
  SCRIPT.py:NAME   Inspects that global instead, at the ship point or when the script ends.
  MODULE:OBJECT    Imports the module, which runs its top-level code, and inspects the object.

For Python, `--start-method spawn` checks as on macOS and Windows, where that is the default. A
start method that the script names itself still holds.

examples:
  shipscan check ./trainer
  shipscan check ./legacy --type data::Loader --lambda train.cpp:120
  shipscan check --format sarif train.py --epochs 1
  shipscan check --start-method spawn train.py
)";

constexpr std::string_view kLint = R"(usage: shipscan lint [OPTIONS] [PATH...]

Finds what would keep Python code from reaching its workers. It reads source only: it imports and
runs nothing of it, and needs none of its dependencies. A PATH is a file, a folder or a notebook;
the default is the current folder.

Settings are read from [tool.shipscan] in pyproject.toml, and `# shipscan: ignore[code]` silences
one line. Where the code names no start method, spawn is assumed, as on macOS and Windows.
A file that cannot be read or parsed is named on stderr, and the others are still checked; the exit
status is then 2, unless there are errors.

examples:
  shipscan lint
  shipscan lint --start-method fork train.py notebooks/
  shipscan lint src -o shipscan.sarif
)";

constexpr std::string_view kRun = R"(usage: shipscan run [OPTIONS] SCRIPT.py [ARGS...]
       shipscan run [OPTIONS] -m MODULE [ARGS...]
       shipscan run [OPTIONS] COMMAND [ARGS...]

Runs a whole Python job as if it began with shipscan.install(): every ship point that fails or is
large explains itself. A healthy job prints nothing more. The exit status is the job's own.
COMMAND is a launcher of Python processes, such as torchrun.

examples:
  shipscan run --report job.html torchrun --nproc-per-node 8 train.py
  shipscan run --silence large-capture --silence loader.dataset.cache train.py
)";

constexpr std::string_view kSize = R"(usage: shipscan size [OPTIONS] PATH

Shows where the bytes are in a pickle; a file of PyTorch, safetensors, joblib or NumPy; or a folder,
tar or zip archive of those. Any of them may be compressed. The format is told from the content.
The file is parsed: nothing in it is run, imported or unpacked to disk. Given a report saved as
JSON, shows that again, in any format.

examples:
  shipscan size model.pt
  shipscan size checkpoints/ -o report.html
)";

constexpr std::string_view kDiff = R"(usage: shipscan diff [OPTIONS] OLD NEW

Shows what grew and which findings are new. OLD and NEW are files or folders that `shipscan size`
reads, or reports saved as JSON. Fails on a new error, or when a limit is exceeded.

example:
  shipscan diff baseline.json model.pt --max-growth 10% --max-bytes 2GB
)";

constexpr std::string_view kDoctor = R"(usage: shipscan doctor [OPTIONS]

Shows what this machine offers a worker: GPUs, /dev/shm, memory and descriptor limits, and MPI.
Run it where the workers run, inside their container. Warnings do not change the exit status.
)";

constexpr std::string_view kExplain = R"(usage: shipscan explain [OPTIONS] [CODE]

Explains a finding's code, such as tls-context: why it happens, a short program that shows it, the
fix, and when to silence it. With no code, lists them all.
)";

constexpr auto kCommands = std::to_array<Command>({
    {"check", "check a C++ program or a Python script before it is launched", kCheck,
     "serializer start-method python user-folder type lambda max-bytes silence format output report-to top no-source "
     "quiet",
     check},
    {"lint", "check Python source, without running any of it", kLint,
     "python start-method silence format output report-to no-source quiet", lint},
    {"run", "run a Python job, with a check at every ship point", kRun,
     "mode verify report module python user-folder silence", run},
    {"size", "show where the bytes are in a saved file or a checkpoint folder", kSize,
     "max-bytes silence format output top no-source quiet", size},
    {"diff", "show what grew between two files or reports, and new findings", kDiff,
     "max-bytes max-growth silence format output top no-source quiet", diff},
    {"doctor", "show this machine's GPUs, shared memory, limits and MPI", kDoctor, "format output", doctor},
    {"explain", "explain a finding's code", kExplain, "format output", explain},
});

}  // namespace

std::span<const Command> commands() { return kCommands; }

std::string overview() {
  constexpr std::size_t kNameWidth = 10;
  std::string text =
      "usage: shipscan COMMAND [OPTIONS] ...\n\n"
      "Names what keeps a closure from reaching a worker, and what makes it big.\n\ncommands:\n";
  for (const Command& command : kCommands) {
    text.append("  ").append(command.name).append(kNameWidth - command.name.size(), ' ').append(command.summary) +=
        '\n';
  }
  return text +
         "\n`shipscan COMMAND --help` says more, and `shipscan --version` gives the version.\n"
         "Exit status: 0 clean (warnings too), 1 errors found, 2 could not check.\n";
}

std::string_view version() { return SHIPSCAN_VERSION; }

}  // namespace shipscan::inspector
