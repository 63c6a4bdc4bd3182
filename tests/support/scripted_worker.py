"""A worker on the real protocol that runs nothing: it refuses any model with one operator."""

from support.tools import wait_until

TOOLCHAIN = "tool@1"
FINGERPRINT = "f" * 64
REFUSAL = "Tanh is not supported"


class ScriptedWorker:
    def __init__(self, api, pool="", name="scripted", refused="Tanh"):
        self.api = api
        self.pool = pool
        self.name = name
        self.refused = refused

    def beat(self, **fields):
        offer = {"toolchain": TOOLCHAIN, "fingerprint": FINGERPRINT}
        worker = {"id": self.name, "host": "bench", "pool": self.pool, "offers": [offer]}
        self.api.call("Heartbeat", worker=worker, **fields)

    def lease(self):
        """One job, or None."""
        self.beat()
        demand = {"toolchain": TOOLCHAIN, "fingerprint": FINGERPRINT, "jobs": 1}
        answer = self.api.call("Lease", worker=self.name, pool=self.pool, demands=[demand])
        return next(iter(answer.jobs), None)

    def complete(self, job):
        result = {"verdict": "VERDICT_PASS", "evidence": "EVIDENCE_COMPILED"}
        if self.refused.encode() in self.api.download(job.trial.model):
            refusal = REFUSAL.replace("Tanh", self.refused)
            log = self.api.upload(f"reading the model\n{refusal}\n".encode())
            result = {"verdict": "VERDICT_UNSUPPORTED", "message": refusal, "log": log}
        self.api.call("Complete", outcomes=[{"token": job.token, "result": result}])

    def finish(self, run):
        def step():
            if job := self.lease():
                self.complete(job)
            return self.api.call("GetRun", run=run).run.HasField("ended")

        wait_until(step)


def submit(api, model, **fields):
    """Returns the run's id."""
    source = {"name": model.name, "digest": api.upload(model.read_bytes())}
    submission = {"models": [source], "toolchains": [TOOLCHAIN], "no_reduce": True, **fields}
    return api.call("Submit", submission=submission).run
