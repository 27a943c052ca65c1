"""Several responses in one call."""

from gramian.data.responses import Responses
from gramian.errors import warn
from gramian.fits import Fits
from gramian.model.covariance import Request
from gramian.model.options import Options
from gramian.model.response_columns import ResponseColumns
from gramian.model.responses import fit_responses
from gramian.model.specification import Data, Specification


def fit_many(
    specification: Specification,
    data: Data,
    request: Request | None,
    options: Options,
    responses: Responses,
) -> Fits:
    passes = fit_responses(specification, data, request, options, responses)
    columns = ResponseColumns(responses.labels, passes, request)
    for message in columns.warnings:
        warn(message)
    return Fits(columns)
