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
    from medqu.serving.rest import rest_api
    from medqu.serving.service import Service
    from storage.database.connection import Database

    server.keep_texts_out_of_the_log()
    listener, address = server.listen(options.host, options.port)
    database = Database()
    links = access.Links.of(database, address)
    example.ensure_example(database, links)
    registry = ModelRegistry({"mtl": options.model, "baseline": options.baseline})
    models = workspace.ModelAccess(
        registry.names, ("meqsum", "liveqa"), dataset_table, registry.summarize
    )
    service = Service(
        registry,
        gate.Credentials(links),
        blinding.Blinding(database, links, registry.column_names, registry.loaded_summarizers),
        open_collection(options.faq) if options.faq else None,
        options.threshold,
    )
    demo = demo_page(service, site.header(""))
    pages = site.build_site(workspace.Workspace(database, links, models), demo, rest_api(service))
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
    parser.add_argument("--threshold", type=float, help="the least probability of a matching FAQ")
    options = parser.parse_args()
    if options.threshold is not None and not 0 <= options.threshold <= 1:
        parser.error("--threshold is a probability; give one from 0 to 1.")
    # Uploads are kept where only this user can read them, and only while the app runs.
    with tempfile.TemporaryDirectory(prefix="medqu-") as uploads:
        os.environ.update(
            GRADIO_TEMP_DIR=uploads,
            GRADIO_ANALYTICS_ENABLED="False",
            GRADIO_ANALYTICS_MAX_EVENTS="1",  # else each call goes through the last 10,000
            HF_HUB_DISABLE_TELEMETRY="1",
        )
        run_command(lambda: serve(options))


if __name__ == "__main__":
    main()
