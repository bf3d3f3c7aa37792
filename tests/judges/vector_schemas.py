"""Prints one line for each vector file that breaks the schema which it names."""

import json
import sys
from pathlib import Path

from jsonschema import Draft202012Validator


def main(names: list[str]) -> None:
    for path in map(Path, names):
        vectors = json.loads(path.read_text())
        schema = json.loads((path.parent / vectors["schema"]).read_text())
        Draft202012Validator.check_schema(schema)
        error = next(Draft202012Validator(schema).iter_errors(vectors), None)
        if error is not None:
            print(f"{path}: {error.json_path} fails `{error.validator}`")


if __name__ == "__main__":
    main(sys.argv[1:])
