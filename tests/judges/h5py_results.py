"""Read a results file with h5py, by its documented layout alone, and print it as JSON lines."""

import json
import statistics
import sys

import h5py


def main(name: str) -> None:
    """Print the run's attributes, and then each case with its median."""
    with h5py.File(name) as file:
        about = {key: str(value) for key, value in file.attrs.items()}
        print(json.dumps({"type": "run", **about}))
        cases = [
            case
            for suite in file.values()
            for group in suite.values()
            for case in group.values()
        ]
        for case in sorted(cases, key=lambda case: int(case.attrs["index"])):
            samples = case["samples"]
            parameters = case["parameters"].attrs.items()
            record = {
                "type": "case",
                "path": case.name,
                "unit": samples.attrs["unit"],
                "samples": len(samples),
                "median": statistics.median(samples[:]),
                "parameters": {key: int(value) for key, value in parameters},
            }
            print(json.dumps(record))


if __name__ == "__main__":
    main(sys.argv[1])
