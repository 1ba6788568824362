"""Starting an experiment, changing its rules, and ending it."""

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, Response

from corbandit.live.experiment.experiment import Experiment
from corbandit.service import replies, schemas
from corbandit.service.routes import EXPERIMENT, catalogue, changed

router = APIRouter()


@router.post("/experiments", response_model=replies.Created, status_code=201)
def create_experiment(request: Request, body: schemas.NewExperiment) -> Response:
    """Start an experiment. A name that is taken is refused."""
    model, options = body.build_model(), body.model_dump(exclude={"model", "problem"})
    experiment = Experiment.create(catalogue(request).store, model=model, **options)
    return JSONResponse({"name": experiment.name, "arms": model.arms}, 201)


@router.post(f"{EXPERIMENT}/arms", response_model=replies.ChangeReply)
def add_arm(request: Request, name: str, body: schemas.NewArm) -> Response:
    """Offer a new arm, or a retired one again."""
    return changed(catalogue(request).call(name, Experiment.add_arm, body.arm, body.table))


@router.post(f"{EXPERIMENT}/retirements", response_model=replies.ChangeReply)
def retire_arm(request: Request, name: str, body: schemas.ArmName) -> Response:
    """Stop choosing an arm. Its results still count."""
    return changed(catalogue(request).call(name, Experiment.retire_arm, body.arm))


@router.post(f"{EXPERIMENT}/terms", response_model=replies.ChangeReply)
def set_terms(request: Request, name: str, body: schemas.NewTerms) -> Response:
    """Change a problem's terms from now on. Nothing is forgotten."""
    terms = body.model_dump(exclude_none=True)
    return changed(catalogue(request).call(name, Experiment.set_terms, **terms))


@router.post(f"{EXPERIMENT}/items", response_model=replies.ChangeReply)
def set_items(request: Request, name: str, body: schemas.NewItems) -> Response:
    """Store groups' own terms, prices, limits and baselines. If one is refused, none is stored."""
    call = catalogue(request).call
    return changed(call(name, Experiment.set_items, body.items, replace=body.replace))


@router.get(f"{EXPERIMENT}/items", response_model=replies.StoredItems)
def list_items(request: Request, name: str) -> Response:
    """Each group's stored fields."""
    items = catalogue(request).call(name, lambda experiment: experiment.items)
    return JSONResponse({"items": items.stored()})


@router.post(f"{EXPERIMENT}/features", response_model=replies.ChangeReply)
def add_features(request: Request, name: str, body: schemas.NewFeatures) -> Response:
    """Declare more features. Earlier results still count, with no value for them."""
    return changed(catalogue(request).call(name, Experiment.add_features, body.features))


@router.post(f"{EXPERIMENT}/conclude", response_model=replies.ChangeReply)
def conclude(request: Request, name: str, body: schemas.Conclusion) -> Response:
    """Stop exploring. Late results still count."""
    return changed(catalogue(request).call(name, Experiment.conclude, body.arm))


@router.post(f"{EXPERIMENT}/reopen", response_model=replies.ChangeReply)
def reopen(request: Request, name: str, body: schemas.Nothing) -> Response:
    """Explore again."""
    return changed(catalogue(request).call(name, Experiment.reopen))


@router.post(f"{EXPERIMENT}/forget", response_model=replies.ForgottenReply)
def forget(request: Request, name: str, body: schemas.Customer) -> Response:
    """Erase customers' names, keys and contexts for good, and keep the anonymous results."""
    return JSONResponse({"pulls": catalogue(request).call(name, Experiment.forget, body.key)})


@router.post(f"{EXPERIMENT}/delete", response_model=replies.ChangeReply)
def delete(request: Request, name: str, body: schemas.Confirmation) -> Response:
    """Remove the experiment and its whole log, for good."""
    catalogue(request).call(name, Experiment.delete, body.name)
    return changed(True)
