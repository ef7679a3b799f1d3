import psutil

from jobs.supervisor import run_due
from jobs.worker import Worker
from tests.support.plant import series


def run_disturbed(plant, disturb):
    """The worker's process is disturbed as it refits the melting model."""
    plant.record(series("coal", [1190, 1200, 1250, 1200]))
    worker = Worker(plant.database, plant.settings)

    def progress(task, done, total):
        if "melting" in task and not done:
            disturb(worker, psutil.Process(worker.start().pid))

    def report(job, result):
        worker.timeout_s = plant.settings.job_timeout_s

    try:
        return dict(run_due(plant.database, plant.settings, worker, ["update"], progress, report))
    finally:
        worker.stop()


def test_a_job_that_hangs_is_ended_and_the_others_go_on(sqlite_plant):
    def hang(worker, process):
        process.suspend()
        worker.timeout_s = 1

    results = run_disturbed(sqlite_plant, hang)
    assert results["update melting"] == ("failed", "It ran over 1 s, and was ended.")
    assert results["update trend"].status == "succeeded"


def test_a_job_whose_process_is_killed_is_recorded_and_the_others_go_on(sqlite_plant):
    results = run_disturbed(sqlite_plant, lambda worker, process: process.kill())
    assert results.pop("update melting").status == "failed"
    assert {result.status for result in results.values()} == {"succeeded"}
    (failed,) = (run for run in sqlite_plant.ask("history", "--jobs") if run["status"] == "failed")
    assert failed["outcome"].startswith("Its process ended")
