"""The REST routes under /api/v1."""

from collections.abc import Callable, Sized
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Generic, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from medqu.inference.row_notes import SummaryRow, VerdictRow
from medqu.serving.answer_rows import DEFAULT_MATCHES, MAX_MATCHES, AnswerRow
from medqu.serving.model_registry import Health, ModelUnavailable
from medqu.serving.service import (
    AT_ONCE,
    DATABASE_DOWN,
    MAIN_MODEL,
    MAX_WAITING,
    KeyNeeded,
    OwnerNeeded,
    Service,
)
from storage.errors import InputError, StorageError

PREFIX = "/api/v1"
MAX_BATCH = 100
Row = TypeVar("Row")

_BATCH = Field(description=f"At most {MAX_BATCH}. One that cannot be read gets a `note`.")
_ERROR_STATUSES = {InputError: 422, KeyNeeded: 401, OwnerNeeded: 403, ModelUnavailable: 503}


class RequestBody(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt option must not be passed over


class SummarizeRequest(RequestBody):
    questions: Annotated[list[str], _BATCH]
    model: str = Field(MAIN_MODEL, description="mtl or baseline.")


class Pair(RequestBody):
    chq: str = Field(description="A patient's question.")
    faq: str = Field(description="A frequently asked question.")


class EntailRequest(RequestBody):
    pairs: Annotated[list[Pair], _BATCH]


class AnswerRequest(RequestBody):
    questions: Annotated[list[str], _BATCH]
    most: int = Field(DEFAULT_MATCHES, ge=1, le=MAX_MATCHES, description="Matches at most.")
    threshold: float | None = Field(None, ge=0, le=1, description="A match's least probability.")


@dataclass(frozen=True)
class Results(Generic[Row]):
    """One result for each input, in the same order."""

    results: list[Row]


@dataclass(frozen=True)
class Status:
    """`degraded`: one model failed to load. `unavailable`: all did."""

    status: Health


@dataclass(frozen=True)
class Problem:
    """Why a request was refused, in one sentence."""

    detail: str


_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": description}
    for status, description in {
        401: "The API key is missing or wrong.",
        403: "A blinded study is open, and the call needs the owner's secret.",
        413: "The batch or the body is too large.",
        422: "The request is malformed, or names no served model.",
        503: "The server is busy, or a model is not available.",
    }.items()
}


def rest_api(service: Service) -> FastAPI:
    """An app for the paths under /api. It has no docs page, as that would load from a CDN."""
    api = FastAPI(
        title="MedQU",
        version="1",
        description="Summaries of patients' questions, entailment, and matching FAQs.",
        openapi_url=f"{PREFIX}/openapi.json",
        docs_url=None,
        redoc_url=None,
    )
    for error, status in _ERROR_STATUSES.items():
        api.add_exception_handler(error, partial(_refuse, status))
    api.add_exception_handler(StorageError, lambda r, _: _refuse(503, r, DATABASE_DOWN))
    api.add_exception_handler(RequestValidationError, _refuse_malformed)
    api.include_router(_model_routes(service), prefix=PREFIX)

    @api.get(f"{PREFIX}/health", responses={503: {"model": Status}})
    async def health(response: Response) -> Status:
        """Whether the models have loaded. Calls made while they load wait for them."""
        status = service.registry.health()
        response.status_code = 503 if status == "unavailable" else 200
        return Status(status)

    return api


def _model_routes(service: Service) -> APIRouter:
    async def check_key(request: Request) -> None:
        service.check_key(request)

    bearer = HTTPBearer(auto_error=False, description="MEDQU_API_KEY, or the owner's secret.")
    router = APIRouter(dependencies=[Depends(bearer), Depends(check_key)], responses=_REFUSALS)
    threads = CapacityLimiter(AT_ONCE)  # of their own, so that saving a rating never waits
    unanswered = 0

    async def run(batch: Sized, work: Callable[[], list[Row]]) -> Results[Row]:
        nonlocal unanswered
        if len(batch) > MAX_BATCH:
            raise HTTPException(413, f"A batch holds at most {MAX_BATCH} rows; split it.")
        if unanswered >= AT_ONCE + MAX_WAITING:
            raise HTTPException(503, "The server is busy; try again.", {"Retry-After": "5"})
        unanswered += 1
        try:
            return Results(await to_thread.run_sync(work, limiter=threads))
        finally:
            unanswered -= 1

    @router.post("/summarize")
    async def summarize(body: SummarizeRequest, request: Request) -> Results[SummaryRow]:
        """Turn each long question into the short one that a doctor would ask."""
        work = partial(service.summarize, request, body.questions, body.model)
        return await run(body.questions, work)

    @router.post("/entail")
    async def entail(body: EntailRequest) -> Results[VerdictRow]:
        """Tell whether each FAQ's answer would answer its question."""
        pairs = [(pair.chq, pair.faq) for pair in body.pairs]
        return await run(pairs, partial(service.entail, pairs))

    @router.post("/answer")
    async def answer(body: AnswerRequest, request: Request) -> Results[AnswerRow]:
        """Find experts' answers to each question."""
        work = partial(service.answer, request, body.questions, body.most, body.threshold)
        return await run(body.questions, work)

    return router


def _refuse(status: int, _: Request, reason: object) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"detail": str(reason)}, status, headers)


def _refuse_malformed(request: Request, error: Exception) -> Response:
    """Name the first fault. FastAPI's own reply would repeat the whole input."""
    assert isinstance(error, RequestValidationError)
    fault = error.errors()[0]
    if fault["type"] == "json_invalid" or len(fault["loc"]) < 2:
        reason = "Send a JSON object, with the header 'Content-Type: application/json'."
    else:
        reason = f"{'.'.join(map(str, fault['loc'][1:]))}: {fault['msg']}."
    return _refuse(422, request, reason)
