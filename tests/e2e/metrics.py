"""Reading Prometheus's text format, strictly."""

import functools
import re
from pathlib import Path

LABEL = r'([a-z_]+)="((?:[^"\\\n]|\\["\\n])+)"'
SAMPLE = re.compile(rf"nicstat_([a-z0-9_]+)(?:{{({LABEL}(?:,{LABEL})*)}})? (?P<value>\S+)")


@functools.lru_cache(maxsize=10000)
def parse_sample(family, line):
    """Tests read a log over and over, and few of its lines change."""
    sample = SAMPLE.fullmatch(line)
    assert sample and sample[1].startswith(family), line
    assert sample[1].removeprefix(family) in ("", "_bucket", "_sum", "_count"), line
    labels = re.findall(LABEL, sample[2] or "")
    key = sample[1], frozenset((k, re.sub(r"\\(.)", r"\1", v)) for k, v in labels)
    value = sample["value"]
    return key, int(value) if value.lstrip("-").isdigit() else float(value)


class Metrics(dict):
    """Values by name, less its prefix, and labels."""

    def __init__(self, text):
        assert text.endswith("\n")
        self.types = {}
        for line in text.splitlines():
            if line.startswith("# TYPE "):
                family, kind = line.removeprefix("# TYPE nicstat_").split()
                assert family not in self.types
                self.types[family] = kind
            elif not line.startswith("# HELP "):
                key, value = parse_sample(family, line)
                assert key not in self, line
                self[key] = value

    @classmethod
    def of_file(cls, path):
        """Empty until there is one."""
        return cls(Path(path).read_text()) if Path(path).exists() else cls("# HELP \n")

    def find(self, name, **labels):
        wanted = {(label, str(value)) for label, value in labels.items()}
        return [value for (found, has), value in self.items() if found == name and wanted <= has]

    def one(self, name, **labels):
        """None if there is none."""
        [value] = self.find(name, **labels) or [None]
        return value
