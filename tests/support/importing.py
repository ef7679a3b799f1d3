"""Store files with no command line between."""

from app.intake.tables.options import TableOptions
from app.services.recording.files import FileOptions, import_files
from app.services.recording.intent import Intent
from app.services.recording.tables import Upload
from app.store.database import Database
from app.store.log import Author


def record(database: Database, uploads: list[Upload]) -> None:
    intent = Intent(Author("benchmark"))
    for _, result in import_files(database, uploads, FileOptions(TableOptions()), intent):
        if isinstance(result, Exception):
            raise result
