"""The example study: model-written questions with the shipped models' real output."""

from pathlib import Path

from human_eval.study.access import Links
from human_eval.study.creation import create_study
from human_eval.study.outputs_table import read_outputs
from human_eval.study.plan import Plan
from human_eval.study.protocols import BEST_WORST
from human_eval.study.settings import Wording
from storage.database.connection import Database
from storage.database.studies import all_studies
from storage.tables.reading import read_table
from storage.tables.system_outputs import Columns

NAME = "example"
OUTPUTS = Path(__file__).with_name("examples") / "outputs.csv"
_LABEL = "This is an example study. Its questions are model-written; no patient asked them."


def ensure_example(database: Database, links: Links) -> None:
    """Create the example study, with no ratings, unless it is there or its name is taken."""
    with database.reading() as session:
        if any(NAME in (study.name, study.origin) for study in all_studies(session)):
            return
    plan = Plan(NAME, wording=Wording(instructions=f"{_LABEL}\n\n{BEST_WORST.instructions}"))
    outputs = read_outputs(read_table(OUTPUTS, ["question"]), Columns())
    create_study(database, links, plan, outputs, origin="example")
