"""The scheduler and the web pages, in one process that stops cleanly."""

import logging

from app.services.admin.plant_settings import adopt_variables
from app.settings import Settings
from app.store.database import Database
from app.web.server import Server
from jobs.scheduler import Scheduler


def run_service(database: Database, settings: Settings, host: str, port: int) -> None:
    """Run the jobs and serve the pages, until stopped."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", force=True)
    for package in ("app", "jobs"):
        logging.getLogger(package).setLevel(logging.INFO)
    # It warns of every tick that it skips while the last one waits for the database.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    settings = adopt_variables(database, settings)
    server = Server(database, settings, host, port)
    scheduler = Scheduler(database, settings)
    try:
        scheduler.start()
        server.run()
    finally:
        database.stop_waiting()
        scheduler.stop()
        logging.getLogger(__name__).info("Stopped.")
