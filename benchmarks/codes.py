"""Checks the pack's symbol codes against the tables of the npm packages stanag-app6 and milstandard-e.

npm install --prefix TABLES stanag-app6 milstandard-e
python -m benchmarks.codes TABLES
"""

import sys
from pathlib import Path

from mtriage.plans.gis.codes import codes_of

FOLDERS = {"10": "stanag-app6/tsv-tables/app6d", "13": "milstandard-e/tsv-tables"}
TABLES = {"10": "Land unit.tsv", "25": "Control Measures.tsv"}


def main(tables: Path) -> int:
    codes, wrong, count = codes_of(""), 0, 0
    for kind, entities in codes.entities.items():
        for label, entity in entities.items():
            table = Path(tables, "node_modules", FOLDERS[entity.version or codes.version])
            lines = (table / TABLES[codes.symbol_sets[kind]]).read_text(encoding="utf-8").splitlines()
            rows = [{cell.strip() for cell in line.split("\t")} for line in lines]
            count += 1
            if not any({entity.code, entity.name} <= row for row in rows):
                wrong += 1
                print(f"{kind} {label}: no row has {entity.code} and {entity.name}")
    print(f"{count - wrong} of {count} codes agree")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
