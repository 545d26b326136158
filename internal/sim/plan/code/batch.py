"""Sends a batch within an API's limits. Written by ratescope for one plan; needs Python 3.9.

    results = run_batch(
        jobs,
        send=lambda job: post(url, headers, job),  # or a call of requests, httpx or an SDK
        cost=lambda job: EXAMPLE_COST,  # what this job's request will be charged
        used=lambda job, body: {},  # optional: what it turned out to use, in the same units
    )

Turn an SDK's own retries off, as with OpenAI(max_retries=0).
With several workers, each one runs share_of(jobs, worker, cost), where worker counts from 0.

Each Result, in the jobs' order, has a status and body if there was an answer, and an error if one was raised.
A job that may have been served, as after a timeout, is never sent again.
A billing refusal stops the batch with a BillingError, whose `results` has the jobs that were done.
"""

from __future__ import annotations

import inspect
import json
import math
import random
import socket
import threading
import time
import urllib.error
import urllib.request
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any

# settings
LIMITS: list[dict[str, Any]] = [{"units": [], "amount": 60, "seconds": 60, "pace": 1, "largest": 60}]
USUAL_COST: dict[str, float] = {}
UNUSED_COMES_BACK = False
WORKERS = 1
IN_FLIGHT = 1
CATCH_UP_SECONDS = 1
TRIES = 8
BILLING: list[str] = []
# end of settings

Cost = Mapping[str, float]
Response = tuple[int, Mapping[str, str], str]


@dataclass
class Result:
    job: Any
    status: int | None = None
    body: Any = None
    error: Exception | None = None
    headers: dict[str, str] = field(default_factory=dict, repr=False)


class BillingError(Exception):
    results: list[Result]


def post(url: str, headers: Mapping[str, str], payload: Any) -> Response:
    request = urllib.request.Request(url, json.dumps(payload).encode(), {"Content-Type": "application/json", **headers})
    try:
        response = urllib.request.urlopen(request, timeout=600)
    except urllib.error.HTTPError as refusal:
        response = refusal
    with response:
        return response.status, dict(response.headers), response.read().decode(errors="replace")


@dataclass
class Entry:
    until: float
    amount: float
    charged: float


class Budget:
    """Keeps an even pace, and never spends more than its amount in any one window. That suits a bucket and any kind of window."""

    def __init__(self, limit: Mapping[str, Any]) -> None:
        self.limit = limit
        self.per_unit: float = 1 / limit["pace"] if limit["pace"] else 0
        self.entries: deque[Entry] = deque()
        self.spent = 0.0
        # When the even pace had paid for all that was sent.
        self.earned = -math.inf
        # What was spent before the plan was made counts until the quota's reset.
        if limit.get("spent") and not 0 < limit["resets"] <= time.time():
            self.count(limit["spent"])

    def count(self, amount: float) -> Entry:
        """A daily quota forgets everything at its reset, if the plan knows when that is."""
        resets = self.limit.get("resets")
        entry = Entry(time.monotonic() + ((resets - time.time()) % 86400 if resets else self.limit["seconds"]), amount, amount)
        self.entries.append(entry)
        self.spent += amount
        return entry

    def ready_at(self, amount: float) -> float:
        entries = self.entries
        while entries and entries[0].until <= time.monotonic():
            expired = entries.popleft()
            self.spent -= expired.amount
            expired.amount = 0
        full = entries and self.spent + amount > self.limit["amount"]
        return max(self.earned + amount * self.per_unit, entries[0].until if full else 0)

    def spend(self, amount: float, paused_until: float) -> Entry:
        behind = 0 if self.earned == -math.inf else CATCH_UP_SECONDS
        self.earned = max(self.earned + amount * self.per_unit, time.monotonic() - behind, paused_until)
        return self.count(amount)

    def settle(self, entry: Entry, used: float) -> None:
        unused = max(entry.charged - used, 0)
        counted = min(unused, entry.amount)
        self.earned -= unused * self.per_unit
        self.spent -= counted
        entry.amount -= counted


def amounts_of(cost: Cost) -> list[float]:
    cost = {**USUAL_COST, **cost}
    if missing := [unit for limit in LIMITS for unit in limit["units"] if unit not in cost]:
        raise ValueError(f"The job has no cost in {missing[0]}")
    return [sum(cost[unit] for unit in limit["units"]) or 1 for limit in LIMITS]


def share_of(jobs: Iterable[Any], worker: int, cost: Callable[[Any], Cost] = lambda job: {}) -> list[Any]:
    """One worker's jobs. Each job goes to the worker that has least so far of what the job needs, so that all end together."""
    jobs, share = list(jobs), []
    sizes = [[1 if amount > limit["largest"] else amount for amount, limit in zip(amounts_of(cost(job)), LIMITS)] for job in jobs]
    totals = [sum(column) for column in zip(*sizes)]
    loads = [[0.0] * len(LIMITS) for _ in range(WORKERS)]
    for job, size in zip(jobs, sizes):
        parts = [amount / total for amount, total in zip(size, totals)]
        burdens = [sum(part * held for part, held in zip(parts, load)) for load in loads]
        chosen = burdens.index(min(burdens))
        loads[chosen] = [load + part for load, part in zip(loads[chosen], parts)]
        if chosen == worker:
            share.append(job)
    return share


def status_of(value: Any) -> int | None:
    """None unless the value is a response: an SDK's result may have a status of its own."""
    status = getattr(value, "status_code", None) or getattr(value, "status", None)
    return status if isinstance(status, int) and hasattr(value, "headers") else None


def body_of(response: Any) -> Any:
    body = next((getattr(response, name) for name in ("text", "data", "read") if hasattr(response, name)), None)
    body = body() if callable(body) else body
    return body.decode(errors="replace") if isinstance(body, bytes) else body


def exchange(send: Callable[[Any], Any], job: Any) -> Result:
    """Sends a job, and gives the answer in one shape, whether it came as a response, an SDK's result or an SDK's error."""
    result, headers = Result(job), None
    try:
        value = send(job)
        if inspect.isawaitable(value):
            raise TypeError("send must not be async")
        if isinstance(value, tuple) and len(value) == 3 and isinstance(value[0], int):
            result.status, headers, result.body = value
        elif status_of(value):
            result.status, headers = status_of(value), value.headers
            result.body = body_of(value)
        else:
            result.status, result.body = 200, value
    except Exception as error:
        result.error = error
        response: Any = error if status_of(error) else getattr(error, "response", None)
        if status_of(response):
            result.status, headers, result.body = status_of(response), response.headers, body_of(response)
    result.headers = {name.lower(): str(value) for name, value in dict(headers or {}).items()}
    return result


def never_left(error: BaseException | None) -> bool:
    if error is None:
        return False
    return isinstance(error, (ConnectionRefusedError, socket.gaierror)) or never_left(error.__cause__ or error.__context__)


def words_of(result: Result) -> str:
    return str(result.body or result.error).lower()


def is_refused_query(body: Any) -> bool:
    """GitHub's GraphQL API refuses with a status of 200."""
    try:
        answer = json.loads(body) if isinstance(body, str) else body
        return isinstance(answer, dict) and not answer.get("data") and answer["errors"][0]["type"] == "RATE_LIMITED"
    except (ValueError, LookupError, TypeError):
        return False


def judge(result: Result) -> str:
    """Says what to do about an answer: "stop" the batch, "pause" it for a limit, "retry" this job, or "keep" the answer."""
    if result.status is None:
        return "retry" if never_left(result.error) else "keep"
    if is_refused_query(result.body):
        return "pause"
    if result.status < 400:
        return "keep"
    words = words_of(result)
    if result.status == 402 or any(phrase in words for phrase in BILLING):
        return "stop"
    if result.headers.get("x-should-retry") == "false" or "request too large" in words:
        return "keep"
    if result.status == 429 or result.status == 403 and ("retry-after" in result.headers or "rate limit" in words):
        return "pause"
    # After a gateway's error or timeout, the server behind it may still have done the job.
    return "retry" if result.status in (500, 503, 529) else "keep"


def stated_wait(result: Result) -> float:
    headers = result.headers
    try:
        server_time = parsedate_to_datetime(headers["date"]).timestamp() if "date" in headers else time.time()
        if "retry-after-ms" in headers:
            return float(headers["retry-after-ms"]) / 1000
        if after := headers.get("retry-after"):
            return parsedate_to_datetime(after).timestamp() - server_time if after.endswith("GMT") else float(after)
        if headers.get("x-ratelimit-remaining") == "0":
            reset = float(headers.get("x-ratelimit-reset", 0))
            return (reset / 1000 if reset > 1e12 else reset) - server_time if reset > 1e9 else reset
    except (TypeError, ValueError):
        pass
    return 60 if "secondary rate limit" in words_of(result) else 0


def wait_after(tries: int, result: Result) -> float:
    """The jitter only adds, since a retry before a stated wait is over would be wasted."""
    wait = max(stated_wait(result), 0) or min(2 ** (tries - 1), 60)
    return wait + random.random() * min(wait / 4, 15)


class Pacer:
    def __init__(self) -> None:
        self.budgets = [Budget(limit) for limit in LIMITS]
        self.line = threading.Lock()
        self.changed = threading.Condition()
        self.paused_until = 0.0
        self.stopped: BaseException | None = None

    def take_turn(self, amounts: list[float]) -> list[Entry]:
        with self.line, self.changed:
            while not self.stopped:
                ready_at = max(self.paused_until, *map(Budget.ready_at, self.budgets, amounts))
                if ready_at <= time.monotonic():
                    return [budget.spend(amount, self.paused_until) for budget, amount in zip(self.budgets, amounts)]
                self.changed.wait(ready_at - time.monotonic())
            raise RuntimeError("The batch was stopped")

    def settle(self, entries: list[Entry], used: list[float], pause: float = 0) -> None:
        with self.changed:
            if pause:
                self.paused_until = max(self.paused_until, time.monotonic() + pause)
            for budget, entry, amount in zip(self.budgets, entries, used):
                budget.settle(entry, amount)
            self.changed.notify_all()

    def stop(self, cause: BaseException) -> None:
        with self.changed:
            self.stopped = self.stopped or cause
            self.changed.notify_all()


def run_batch(
    jobs: Iterable[Any],
    send: Callable[[Any], Any],
    cost: Callable[[Any], Cost] = lambda job: {},
    used: Callable[[Any, Any], Cost] | None = None,
) -> list[Result]:
    pacer = Pacer()

    def give_back(entries: list[Entry], declared: Cost, result: Result) -> None:
        """A fault in `used` must not cost a job its answer, so the reservation then stands."""
        try:
            if UNUSED_COMES_BACK and used:
                pacer.settle(entries, amounts_of({**declared, **used(result.job, result.body)}))
        except Exception as error:
            warnings.warn(f"used() failed: {error!r}")

    def run_job(job: Any) -> Result:
        declared = cost(job)
        amounts = amounts_of(declared)
        if any(amount > limit["largest"] for amount, limit in zip(amounts, LIMITS)):
            raise ValueError("The job is larger than a whole limit")
        for tries in range(1, TRIES + 1):
            entries = pacer.take_turn(amounts)
            result = exchange(send, job)
            verdict = judge(result)
            if verdict == "stop":
                result.error = BillingError(f"Stopped, as no wait will lift this refusal: {result.status} {words_of(result)}")
                pacer.stop(result.error)
                return result
            if verdict == "keep":
                if result.status and result.status < 400 and not result.error:
                    give_back(entries, declared, result)
                return result
            if verdict == "pause":
                # The limit is the key's, so every job waits.
                pacer.settle(entries, [0] * len(entries), pause=wait_after(tries, result))
            elif tries < TRIES:
                time.sleep(wait_after(tries, result))
        result.error = result.error or RuntimeError(f"Still {result.status} after {TRIES} tries")
        return result

    def result_of(job: Any) -> Result:
        try:
            return run_job(job)
        except Exception as error:
            return Result(job, error=error)

    with ThreadPoolExecutor(IN_FLIGHT) as pool:
        try:
            results = list(pool.map(result_of, jobs))
        except KeyboardInterrupt as interrupt:
            pacer.stop(interrupt)
            raise
    if isinstance(pacer.stopped, BillingError):
        pacer.stopped.results = results
        raise pacer.stopped
    return results
