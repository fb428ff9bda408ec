"""AWS clients."""

from shipscan._model.advice import LAZILY
from shipscan._model.in_source import InSource
from shipscan._model.rules import Handle, Library

LIBRARY = Library(
    "boto3 botocore",
    handles=[
        Handle(
            "botocore.client.BaseClient boto3.resources.base.ServiceResource boto3.session.Session",
            "connection",
            f"ship the bucket and region, not the client: {LAZILY}",
            "an AWS client cannot leave its process",
            made_by="boto3.client boto3.resource boto3.Session",
        )
    ],
    in_source=InSource(
        aliases={
            "boto3.Session.client boto3.session.Session.client": "boto3.client",
            "boto3.Session.resource boto3.session.Session.resource boto3.resource.Bucket": "boto3.resource",
        }
    ),
)
