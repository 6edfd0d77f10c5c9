"""The MedQU app: reads the settings, builds the models and the store, and mounts the pages."""

import argparse
import os
import tempfile

from storage.errors import run_command


def serve(options: argparse.Namespace) -> None:
    """Gradio reads its settings when imported, so the imports wait until those are made."""
    from human_eval.pages import gate, server, site, workspace
    from human_eval.study import access, blinding, example
    from medqu.answers.collection import open_collection
    from medqu.data.export import dataset_table
    from medqu.serving.demo import demo_page
    from medqu.serving.model_registry import ModelRegistry
    from storage.database.connection import Database

    listener, address = server.listen(options.host, options.port)
    database = Database()
    links = access.Links.of(database, address)
    example.ensure_example(database, links)
    registry = ModelRegistry({"mtl": options.model, "baseline": options.baseline})
    models = workspace.ModelAccess(
        registry.names, ("meqsum", "liveqa"), dataset_table, registry.summarize
    )
    owner = gate.OwnerCookie.of(links)
    demo = demo_page(
        registry,
        lambda text, request: not owner.held_by(request) and blinding.in_open_study(database, text),
        site.header(""),
        open_collection(options.faq) if options.faq else None,
    )
    pages = site.build_site(workspace.Workspace(database, links, models), demo)
    registry.load_in_background()
    server.run(pages, listener, database, links, open_browser=not options.no_browser)


def main() -> None:
    """Entry point of `medqu-app`."""
    parser = argparse.ArgumentParser(description="Serve the MedQU demo and its human studies.")
    parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
    parser.add_argument("--port", type=int, default=7860, help="default: 7860")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument("--model", default="mtl", help="a trained folder to serve as mtl")
    parser.add_argument("--baseline", default="baseline", help="one to serve as the baseline")
    parser.add_argument("--faq", help="your own table of questions and answers; default: MedQuAD")
    options = parser.parse_args()
    # Uploads are kept where only this user can read them, and only while the app runs.
    with tempfile.TemporaryDirectory(prefix="medqu-") as uploads:
        os.environ.update(
            GRADIO_TEMP_DIR=uploads, GRADIO_ANALYTICS_ENABLED="False", HF_HUB_DISABLE_TELEMETRY="1"
        )
        run_command(lambda: serve(options))


if __name__ == "__main__":
    main()
