"""Doing what a command line asks: preprocess, compile, link."""

import os
import stat
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from xpuify.errors import InputError, XpuifyError
from xpuify.files import write_atomically
from xpuify.translate import frontend, toolchain
from xpuify.translate.driver.dependencies import merged
from xpuify.translate.driver.options import Options
from xpuify.translate.frontend.settings import Side, system_includes
from xpuify.translate.image import Image

_LANGUAGES = {".cu": "cu", ".c": "c"} | dict.fromkeys((".cpp", ".cc", ".cxx", ".C", ".c++"), "c++")
_LINKABLE = (".o", ".obj", ".a", ".so", ".lo")
_PREPROCESSING = {"preprocess": "-E", "generate-dependencies": "-M", "generate-nonsystem-dependencies": "-MM"}

_WITH_DEPENDENCIES = ("generate-dependencies-with-compile", "generate-nonsystem-dependencies-with-compile")


class Build:
    def __init__(self, options: Options, scratch: Path) -> None:
        self.options, self.settings, self.scratch = options, options.settings(), scratch
        self.inputs = [Path(each) for each in options.all("input")]
        self.sources = {path: language for path in self.inputs if (language := self._language(path))}

    def run(self) -> None:
        if not self.inputs:
            raise InputError("no input files; try `xpuify cc program.cu -o program`")
        if self.options.has(*_PREPROCESSING):
            self._preprocess()
        elif self.options.has("compile", "device-c", "device-w"):
            if len(self.sources) > 1 and self.options.has("output-file"):
                raise InputError("-o names one file, but -c makes one for each source; leave out -o, or use -odir")
            for source in self.sources:
                target = self.output(source.with_suffix(".o").name)
                self._deliver(self._compile(source, target), target)
        else:
            self._link()

    def output(self, default: str) -> Path:
        return Path(self.options.last("output-directory"), self.options.last("output-file", default))

    def host_compiler(self, language: str = "c++") -> str:
        return toolchain.host_compiler(self.options.last("compiler-bindir") or None, language)

    def _language(self, path: Path) -> str | None:
        if path.suffix in (".cubin", ".fatbin", ".ptx"):
            raise XpuifyError(f"{path} is code for NVIDIA's GPUs, and cannot be translated; build from its .cu source")
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        if path.suffix in _LINKABLE or ".so." in path.name:
            return None
        language = self.options.last("x") or _LANGUAGES.get(path.suffix)
        if language not in _LANGUAGES.values():
            raise InputError(f"cannot tell what kind of file {path} is; name its language with -x cu, -x c++ or -x c")
        return language

    def _host_command(self, source: Path) -> list[str]:
        """Plain C and C++ go to the system's compiler, as under nvcc."""
        language = self.sources[source]
        standard = [f"-std={each}" for each in self.options.all("std")[-1:] if language == "c++"]
        flags = [*self.options.preprocessor_flags(), *system_includes()[:2], *self.options.host_flags()]
        return [self.host_compiler(language), *standard, *flags, *self.settings.warnings, "-x", language]

    def _preprocess(self) -> None:
        modes = [flag for name, flag in _PREPROCESSING.items() if self.options.has(name)]
        output = ["-o", str(self.output(""))] if self.options.has("output-file") else []
        for source, language in self.sources.items():
            if language == "cu" and modes != ["-E"]:
                self._list_dependencies(source, [*modes, *self.options.dependency_flags()])
                continue
            command = (
                self.settings.command("host", precompile=False) if language == "cu" else self._host_command(source)
            )
            execute(
                [*command, *modes, *self.options.dependency_flags(), str(source), *output], f"preprocessing {source}"
            )

    def _list_dependencies(self, source: Path, flags: list[str]) -> None:
        for side, own_flags in self._for_each_pass(flags).items():
            execute(
                [*self.settings.command(side, precompile=False), *own_flags, str(source)], f"preprocessing {source}"
            )
        self._write_rules(flags, self.output("") if self.options.has("output-file") else Path("-"))

    def _for_each_pass(self, flags: list[str]) -> dict[Side, list[str]]:
        """The two may include different headers, so each writes a rule of its own."""
        sides: tuple[Side, ...] = ("host", "device")
        return {side: flags and [*flags, "-MF", str(self.scratch / f"{side}.d")] for side in sides}

    def _write_rules(self, flags: list[str], default: Path) -> None:
        host, device = (os.fsdecode((self.scratch / name).read_bytes()) for name in ("host.d", "device.d"))
        rules = os.fsencode(merged(host, device, phony="-MP" in flags))
        file = Path(self.options.last("dependency-output") or default)
        if file == Path("-"):
            sys.stdout.buffer.write(rules)
        else:
            file.write_bytes(rules)

    def _compile(self, source: Path, target: Path) -> Path:
        draft, dependencies = self.scratch / f"{len(list(self.scratch.iterdir()))}-{source.stem}.o", []
        if flags := self.options.dependency_flags():
            defaults = {"-MF": str(target.with_suffix(".d")), "-MT": str(target)}
            dependencies = flags + [word for pair in defaults.items() if pair[0] not in flags for word in pair]
        if self.sources[source] == "cu":
            self.inspect(frontend.compile_object(source, draft, self.settings, self._for_each_pass(dependencies)))
            if self.options.has(*_WITH_DEPENDENCIES):
                self._write_rules(dependencies, target.with_suffix(".d"))
        else:
            execute(
                [*self._host_command(source), *dependencies, "-c", str(source), "-o", str(draft)], f"compiling {source}"
            )
        return draft

    def inspect(self, image: Image) -> None:
        if self.options.has("gpu", "dump") and image.entry("relocatable") is None:
            from xpuify.translate.driver import inspection

            dump = Path(self.options.last("dump")) if self.options.has("dump") else None
            inspection.inspect(image, self.options.all("gpu"), dump)

    def _link(self) -> None:
        from xpuify.translate.driver import linking

        default = "a_dlink.o" if self.options.has("device-link") else "a.a" if self.options.has("lib") else "a.out"
        target, draft = self.output(default), self.scratch / "linked"
        objects = {str(source): str(self._compile(source, target)) for source in self.sources}
        files = [objects.get(str(each), str(each)) for each in self.inputs]
        if self.options.has("lib"):
            execute(["ar", "rcs", str(draft), *files], "archiving")
        else:
            linking.link(self, objects, draft)
        self._deliver(draft, target)

    def _deliver(self, draft: Path, target: Path) -> None:
        """Only a whole result appears under its name."""
        if target.exists() and any(target.samefile(source) for source in self.sources):
            raise InputError(f"the output {target} is also a source file; choose another name with -o")
        if target.is_char_device():
            return
        if not target.parent.is_dir() or target.is_dir():
            raise InputError(f"cannot write {target}; -o must name a file in a folder that exists")
        write_atomically(target, draft.read_bytes(), stat.S_IMODE(draft.stat().st_mode))


def run(options: Options) -> int:
    with tempfile.TemporaryDirectory(prefix="xpuify-") as scratch:
        build = Build(options, Path(scratch))
        build.run()
    if options.has("run"):
        return subprocess.run(
            [build.output("a.out").absolute(), *options.forwarded("run-args")], check=False
        ).returncode
    return 0


def execute(command: Sequence[str], doing: str) -> None:
    sys.stderr.flush()
    if subprocess.run(command, check=False).returncode:
        raise XpuifyError(f"{doing} failed; the reasons are above")
