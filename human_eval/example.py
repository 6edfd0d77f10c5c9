"""The example study: model-written questions with the shipped models' real output."""

from pathlib import Path

from human_eval.access import Links
from human_eval.creation import Plan, create_study
from human_eval.outputs_table import Columns, read_outputs
from human_eval.protocols import BEST_WORST
from human_eval.settings import Wording
from storage.database import Database
from storage.read_table import read_table
from storage.studies import all_studies

NAME = "example"
OUTPUTS = Path(__file__).with_name("examples") / "outputs.csv"
_LABEL = "This is an example study. Its questions are model-written; no patient asked them."


def ensure_example(database: Database, links: Links) -> None:
    """Create the example study, with no ratings, unless a study has its name."""
    with database.reading() as session:
        if any(study.name == NAME for study in all_studies(session)):
            return
    plan = Plan(NAME, wording=Wording(instructions=f"{_LABEL}\n\n{BEST_WORST.instructions}"))
    outputs = read_outputs(read_table(OUTPUTS, ["question"]), Columns())
    create_study(database, links, plan, outputs, origin="example")
